import type { FieldProblem } from '../../../../core/common/errors';
import type { JsonObject } from '../../../../core/common/json/json';
import { ExactNumber, parseExactJson, readNumber } from '../api/exact-json';
import { asText, listOf, objectOf, textOf } from '../ui/json';

/** More than this are entered as JSON. */
const MAX_FIELDS = 200;

/** One property of an object's schema. Every field is edited as text, where empty means left out. */
export interface SchemaField {
  name: string;
  label: string;
  description?: string;
  required: boolean;
  /** The JSON type, if the schema names exactly one besides null. */
  type?: string;
  /** For a select: each value as JSON, and its label. */
  choices?: Record<string, string>;
  /** For a list of choices: those that it may hold, in the same form. */
  itemChoices?: Record<string, string>;
  initial: string;
}

export function fieldsOf(schema: unknown): SchemaField[] {
  const { properties, required } = objectOf(schema);
  const entries = Object.entries(objectOf(properties)).slice(0, MAX_FIELDS);
  return entries.map(([name, property]) => ({
    ...fieldOf(name, property),
    required: listOf(required).includes(name),
  }));
}

export function fieldOf(name: string, property: unknown): Omit<SchemaField, 'required'> {
  const rules = withoutNull(objectOf(property));
  const types = [rules.type].flat().filter((type) => type !== 'null');
  const type = types.length === 1 ? textOf(types[0]) : undefined;
  const field = { name, type, choices: choicesOf(rules, type) };
  return {
    ...field,
    itemChoices: type === 'array' ? choicesOf(objectOf(rules.items)) : undefined,
    label: textOf(rules.title) ?? name,
    description: textOf(rules.description),
    initial: writeValue(field, rules.default ?? undefined),
  };
}

/** Pydantic writes an optional value as `anyOf` its type and null. */
function withoutNull(schema: JsonObject): JsonObject {
  const others = listOf(schema.anyOf)
    .map(objectOf)
    .filter(({ type }) => type !== 'null');
  return others.length === 1 ? { ...others[0], ...schema } : schema;
}

function choicesOf(schema: JsonObject, type?: string): Record<string, string> | undefined {
  const values = type === 'boolean' ? [true, false] : listOf(schema.enum);
  const titled = listOf(schema.oneOf ?? schema.anyOf).map(objectOf);
  const choices = titled.every((choice) => 'const' in choice) ? titled : [];
  const titles = listOf(schema.enumNames);
  const entries = [
    ...values.map((value, at) => [JSON.stringify(value), asText(titles[at] ?? value)] as const),
    ...choices.map((it) => [JSON.stringify(it.const), asText(it.title ?? it.const)] as const),
  ];
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

type Kind = Pick<SchemaField, 'type' | 'choices'>;

const isPlainText = ({ type, choices }: Kind) => type === 'string' && !choices;

export function writeValue(field: Kind, value: unknown): string {
  if (value === undefined) return '';
  return isPlainText(field) ? asText(value) : JSON.stringify(value);
}

/** The object that the texts describe, in the order of `fields`, and what could not be read. */
export function readValues(fields: SchemaField[], texts: string[]) {
  const problems: FieldProblem[] = [];
  const entries = fields.flatMap((field, index): [string, unknown][] => {
    const text = texts[index] ?? '';
    if (isPlainText(field)) return text ? [[field.name, text]] : [];
    // With no box ticked, a list that must be there is empty.
    if (!text.trim()) return field.itemChoices && field.required ? [[field.name, []]] : [];

    const isNumber = field.type === 'number' || field.type === 'integer';
    const value = isNumber && !field.choices ? typedNumber(text) : typedJson(text);
    if (value !== undefined) return [[field.name, value]];
    // Where the schema names no type, words without quotes can only mean a string.
    if (!field.type) return [[field.name, text]];
    const message = isNumber ? 'must be a number' : 'must be valid JSON';
    problems.push(problemWith(field.name, message));
    return [];
  });
  return { values: Object.fromEntries(entries), problems };
}

/** Undefined for what is not JSON. */
export function typedJson(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch {
    return undefined;
  }
}

/** People also write `+12`, `.5` and `007`, which JSON does not allow. */
export function typedNumber(text: string): number | ExactNumber | undefined {
  const parts = /^(?:\+|(-))?(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(text.trim());
  const [, sign = '', whole = '', fraction = '', exponent = ''] = parts ?? [];
  if (!parts || !Number.isFinite(Number(text))) return undefined;
  return readNumber(`${sign}${BigInt(whole)}${fraction && `.${fraction}`}${exponent}`);
}

const problemWith = (name: string, message: string) => ({ field: `arguments.${name}`, message });

const areAmong = (choices: Record<string, string>, list: unknown) =>
  Array.isArray(list) && list.every((item) => JSON.stringify(item) in choices);

/** The texts that describe an object, and which of its values they would lose or change. */
export function writeValues(fields: SchemaField[], values: JsonObject) {
  const given = new Map(Object.entries(values));
  const texts = fields.map((field) => writeValue(field, given.get(field.name)));
  const kept = new Map(Object.entries(readValues(fields, texts).values));
  const lackBoxes = fields
    .filter(
      ({ name, itemChoices }) =>
        itemChoices && given.has(name) && !areAmong(itemChoices, given.get(name)),
    )
    .map(({ name }) => name);
  const problems = [...given]
    .filter(
      ([name, value]) =>
        lackBoxes.includes(name) || JSON.stringify(value) !== JSON.stringify(kept.get(name)),
    )
    .map(([name]) => problemWith(name, 'can only be entered as JSON'));
  return { texts, problems };
}

/** The values that hold a number which would arrive as another. */
export function inexactValues(values: JsonObject): FieldProblem[] {
  return Object.entries(values).flatMap(([name, value]) => {
    const [number] = inexactNumbersIn(value);
    if (number === undefined) return [];
    const flaw = Math.abs(number) > Number.MAX_SAFE_INTEGER ? 'too large' : 'too precise';
    return problemWith(name, `holds a number ${flaw} to send exactly`);
  });
}

/** A whole number past 2^53 counts too, since a schema's default or choice was rounded when listed. */
function inexactNumbersIn(value: unknown): number[] {
  if (value instanceof ExactNumber) return [Number(value.text)];
  if (typeof value === 'object') return Object.values(value ?? {}).flatMap(inexactNumbersIn);
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? [value as number] : [];
}
