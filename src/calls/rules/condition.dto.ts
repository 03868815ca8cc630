import { IsNumber } from 'class-validator';
import { type FieldProblem, invalid } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { Omittable, Satisfies, inspectDto, isText } from '../../core/common/validation';
import { segmentsOf } from './matching/conditions';
import type { McpRuleCondition, McpRuleValue } from './rule';

const MAX_CONDITIONS = 16;
const MAX_CONDITION_BYTES = 8 * 1024;
/** Each `oneOf` value becomes an entry in the index that every replica keeps in memory. */
const MAX_VALUES = 100;
const MAX_PATH_DEPTH = 8;
const MAX_NAME_LENGTH = 256;

/** What `readConditions` demands of the list, for the OpenAPI document. */
export const CONDITIONS_LIMITS = {
  maxItems: MAX_CONDITIONS,
  description: `At most ${MAX_CONDITION_BYTES} bytes as JSON, with at most ${MAX_VALUES} \`oneOf\` values in all.`,
};

const isValue = (value: unknown) =>
  value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value);

function isPath(path: unknown): boolean {
  if (typeof path !== 'string' && !Array.isArray(path)) return false;
  const segments = segmentsOf(path);
  const isName = (segment: unknown) => isText(segment, MAX_NAME_LENGTH) && segment !== '';
  return segments.length > 0 && segments.length <= MAX_PATH_DEPTH && segments.every(isName);
}

const NUMBER = { message: 'must be a number' };

export class ConditionDto implements McpRuleCondition {
  @Satisfies(
    isPath,
    `must name an argument, as "a", "a.b" or ["a", "b"], at most ${MAX_PATH_DEPTH} deep`,
    {
      pattern: `^[^.]{1,${MAX_NAME_LENGTH}}(\\.[^.]{1,${MAX_NAME_LENGTH}}){0,${MAX_PATH_DEPTH - 1}}$`,
      minItems: 1,
      maxItems: MAX_PATH_DEPTH,
      items: { minLength: 1, maxLength: MAX_NAME_LENGTH },
    },
  )
  path!: string | string[];

  @Omittable()
  @Satisfies(isValue, 'must be a string, a number, true, false or null')
  equals?: McpRuleValue;

  @Omittable()
  @Satisfies(
    (values) => Array.isArray(values) && values.length > 0 && values.every(isValue),
    'must be a list of one or more strings, numbers, true, false or null',
    { minItems: 1, maxItems: MAX_VALUES },
  )
  oneOf?: McpRuleValue[];

  @Omittable() @IsNumber({}, NUMBER) min?: number;
  @Omittable() @IsNumber({}, NUMBER) max?: number;
}

/** Checked copies of the conditions, or `invalid_request` with every problem under `field`. */
export function readConditions(input: unknown, field: string): McpRuleCondition[] {
  const list = input ?? [];
  if (!Array.isArray(list) || list.length > MAX_CONDITIONS || !list.every(isObject)) {
    const message = `must be a list of at most ${MAX_CONDITIONS} objects such as { "path": "amount", "max": 100 }`;
    throw invalid([{ field, message }]);
  }
  const inspected = list.map((item) => inspectDto(ConditionDto, item));
  const problems = inspected.flatMap(({ dto, problems: found }, index): FieldProblem[] => {
    const place = `${field}[${index}]`;
    if (found.length > 0) return found.map((it) => ({ ...it, field: `${place}.${it.field}` }));
    const message = flawOf(dto);
    return message ? [{ field: place, message }] : [];
  });
  if (problems.length > 0) throw invalid(problems);

  const conditions = inspected.map(({ dto }) => dto);
  if (conditions.flatMap(({ oneOf = [] }) => oneOf).length > MAX_VALUES) {
    throw invalid([{ field, message: `must have at most ${MAX_VALUES} oneOf values in all` }]);
  }
  const json = JSON.stringify(conditions);
  if (Buffer.byteLength(json) <= MAX_CONDITION_BYTES) return JSON.parse(json) as McpRuleCondition[];
  throw invalid([{ field, message: `must be at most ${MAX_CONDITION_BYTES / 1024} KiB of JSON` }]);
}

function flawOf({ equals, oneOf, min, max }: McpRuleCondition): string | undefined {
  const tests = [equals, oneOf, min ?? max].filter((test) => test !== undefined);
  if (tests.length !== 1) return 'must have exactly one test: equals, or oneOf, or min and max';
  return (min ?? -Infinity) > (max ?? Infinity) ? 'must not have a min above its max' : undefined;
}
