import { applyDecorators } from '@nestjs/common';
import { Transform, plainToInstance } from 'class-transformer';
import {
  IsBoolean,
  IsIn,
  ValidateBy,
  ValidateIf,
  getMetadataStorage,
  validateSync,
} from 'class-validator';
import { type FieldProblem, invalid } from './errors';
import type { FieldLimits } from './field-limits';
import { isDeeperThan, isObject } from './json/json';
import { MAX_INPUT_DEPTH } from './json/value-checks';
import { excerpt, isStorable, spelledAsIn } from './text';

const MAX_REPORTED_UNKNOWN_FIELDS = 20;

export interface DtoClass<Dto> {
  new (): Dto;
  /** Fields of the answer that a client may send back. They are ignored. */
  readonly readOnlyFields?: readonly string[];
  /** Fields that are refused, each with the message that names its replacement. */
  readonly replacedFields?: Readonly<Record<string, string>>;
}

/** Reads untrusted input as a DTO, or throws `invalid_request` with every invalid field. */
export function parseDto<Dto extends object>(type: DtoClass<Dto>, input: unknown): Dto {
  const { dto, problems } = inspectDto(type, input);
  if (problems.length > 0) throw invalid(problems);
  return dto;
}

/** Like `parseDto`, but returns the problems, and a DTO without the fields that have one. */
export function inspectDto<Dto extends object>(
  type: DtoClass<Dto>,
  input: unknown,
): { dto: Dto; problems: FieldProblem[] } {
  if (!isObject(input)) throw invalid([{ field: 'body', message: 'must be a JSON object' }]);
  const known = fieldsOf(type);
  const sent = Object.entries(input).filter(([, value]) => value !== undefined);
  const [deep] = sent.find(([, value]) => isDeeperThan(value, MAX_INPUT_DEPTH)) ?? [];
  if (deep !== undefined) {
    const message = `must be nested at most ${MAX_INPUT_DEPTH} levels deep`;
    throw invalid([{ field: excerpt(deep, 60), message }]);
  }
  const problems = sent
    .filter(([field]) => !known.includes(field) && !type.readOnlyFields?.includes(field))
    .slice(0, MAX_REPORTED_UNKNOWN_FIELDS)
    .map(([field]) => ({ field: excerpt(field, 60), message: unknownField(type, field) }));

  // class-transformer deep-copies objects and drops keys such as `constructor` on the way, so it
  // is given the strings alone.
  const fields = sent.filter(([field]) => known.includes(field));
  const strings = Object.fromEntries(fields.filter(([, value]) => typeof value === 'string'));
  const dto = Object.assign(
    plainToInstance(type, strings),
    Object.fromEntries(fields.filter(([, value]) => typeof value !== 'string')),
  );
  for (const { property, constraints = {} } of validateSync(dto, { stopAtFirstError: true })) {
    const message = Object.values(constraints).join().replace(`${property} `, '');
    problems.push({ field: property, message });
    Reflect.deleteProperty(dto, property);
  }
  return { dto, problems };
}

const fieldsByType = new WeakMap<object, string[]>();

function fieldsOf(type: DtoClass<object>): string[] {
  let fields = fieldsByType.get(type);
  if (!fields) {
    const rules = getMetadataStorage().getTargetValidationMetadatas(type, '', true, false);
    fields = [...new Set(rules.map((rule) => rule.propertyName))];
    fieldsByType.set(type, fields);
  }
  return fields;
}

function unknownField(type: DtoClass<object>, field: string): string {
  const replaced = new Map(Object.entries(type.replacedFields ?? {})).get(field);
  const known = fieldsOf(type);
  const meant = spelledAsIn(known, field);
  const hint = known.includes(meant)
    ? `did you mean ${meant}`
    : `the fields are ${known.join(', ')}`;
  return replaced ?? `is not a known field; ${hint}`;
}

/**
 * Checks a field with a predicate. If that fails, `message` follows the field's name in the error.
 * `limits` is what the OpenAPI document says of the predicate.
 */
export function Satisfies(
  test: (value: unknown) => boolean,
  message: string,
  limits: FieldLimits = {},
): PropertyDecorator {
  const rule = { name: message, constraints: [{ limits }], validator: { validate: test } };
  return ValidateBy(rule, { message });
}

/** May be left out. Unlike `IsOptional`, it does not let null through. */
export function Omittable(): PropertyDecorator {
  return ValidateIf((_, value) => value !== undefined);
}

export function isText(value: unknown, maxLength: number): value is string {
  return typeof value === 'string' && value.length <= maxLength && isStorable(value);
}

/** A string that PostgreSQL can store, read without the spaces around it. */
export function IsText(maxLength: number): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }: { value: string }) => value.trim()),
    Satisfies(
      (value) => isText(value, maxLength),
      `must be a string of at most ${maxLength} characters, without NUL or broken Unicode`,
      { maxLength },
    ),
  );
}

export function IsTextList(maxItems: number, maxLength: number): PropertyDecorator {
  return Satisfies(
    (value) =>
      Array.isArray(value) &&
      value.length <= maxItems &&
      value.every((item) => isText(item, maxLength) && item.trim() !== ''),
    `must be a list of at most ${maxItems} strings of 1 to ${maxLength} characters, without NUL`,
    { maxItems, items: { minLength: 1, maxLength } },
  );
}

/** One of a few words, read in any letter case. */
export function IsChoice(choices: readonly string[]): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }: { value: string }) => spelledAsIn(choices, value)),
    IsIn(choices, { message: `must be one of ${choices.join(', ')}` }),
  );
}

/** A whole number from 1 to `max`, also as the text of a query parameter. */
export function IsCount(max: number): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }: { value: string }) => Number(value)),
    Satisfies(
      (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= max,
      `must be a whole number from 1 to ${max}`,
      { type: 'integer', minimum: 1, maximum: max },
    ),
  );
}

const FLAGS = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }));

/** True or false, also as the text of a query parameter. */
export function IsFlag(): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }: { value: string }) => FLAGS.get(value.trim().toLowerCase()) ?? value),
    IsBoolean({ message: 'must be true or false' }),
  );
}

/** A point in time in ISO 8601. A time of day must name its zone, since the server's may differ. */
export function IsInstant(): PropertyDecorator {
  return Satisfies(
    isInstant,
    'must be a date, or a time with its zone, such as 2027-01-31T12:00:00Z',
    { pattern: INSTANT.source },
  );
}

const INSTANT = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

function isInstant(value: unknown): boolean {
  if (typeof value !== 'string' || !INSTANT.test(value) || Number.isNaN(Date.parse(value)))
    return false;
  // JavaScript would read 31 February as a day in March.
  const day = value.slice(0, 'YYYY-MM-DD'.length);
  return new Date(day).toISOString().startsWith(day);
}
