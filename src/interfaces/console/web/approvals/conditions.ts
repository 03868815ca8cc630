import type { McpRuleCondition, McpRuleValue } from '../../../../calls/rules/rule';
import { typedJson, typedNumber } from '../forms/schema-fields';
import type { ToolArgument } from './tool-arguments';

export const TESTS = {
  equals: 'is exactly',
  oneOf: 'is one of',
  min: 'is at least',
  max: 'is at most',
};

/** One condition as it is being edited. */
export interface ConditionRow {
  /** The key of a known argument, or else empty, and `typedPath` names it. */
  argument: string;
  typedPath: string;
  test: keyof typeof TESTS;
  text: string;
  /** Of an argument that has choices, each as JSON. */
  picked: string[];
}

/** A quoted entry, or all up to a comma or the end of the line. */
const ENTRY = /\s*(?:("(?:[^"\\]|\\.)*"|'[^']*')\s*(?=[,\n]|$)|([^,\n]+))/g;

/** Phones and word processors curl the quotes that are typed. */
const QUOTED = /^['‘“](.*)['’”]$/;

const isNumeric = (type?: string) => type === 'number' || type === 'integer';

export function testsFor({ type, choices }: Partial<ToolArgument> = {}): Partial<typeof TESTS> {
  if (isNumeric(type) || (!type && !choices)) return TESTS;
  return { equals: TESTS.equals, oneOf: TESTS.oneOf };
}

function numberIn(text: string): number {
  // A number that JavaScript would change is sent as it was typed, and the API refuses it by name.
  const number = text.trim() === '' ? undefined : typedNumber(text);
  if (number !== undefined) return number as number;
  throw new Error(`"${text}" is not a number. To compare, choose "${TESTS.min}" or "${TESTS.max}"`);
}

function valueIn(text: string, type?: string): McpRuleValue {
  if (isNumeric(type)) return numberIn(text);
  const value = typedJson(text);
  if (typeof value === 'string') return value;
  const isPlain = value !== undefined && !/^[[{]/.test(text);
  return isPlain && type !== 'string' ? (value as McpRuleValue) : text.replace(QUOTED, '$1');
}

/** Reads `a, b`, one a line, or a list in brackets with either kind of quote. */
function entriesIn(text: string): string[] {
  const entries = [...text.replace(/^\[(.*)\]$/s, '$1').matchAll(ENTRY)];
  return entries.map(([, quoted, bare = '']) => quoted ?? bare.trim()).filter(Boolean);
}

/** Throws an error that says what is missing or cannot be read. */
export function conditionOf(row: ConditionRow, argument?: ToolArgument): McpRuleCondition {
  const hasDots = argument?.path.some((name) => name.includes('.') || name !== name.trim());
  const path = (hasDots ? argument?.path : argument?.path.join('.')) ?? row.typedPath.trim();
  if (!path) throw new Error('Choose an argument');
  const { test } = row;
  const text = row.text.trim();
  if (test === 'min' || test === 'max') return { path, [test]: numberIn(text) };

  const entries = test === 'oneOf' ? entriesIn(text) : [text].filter(Boolean);
  const values = argument?.choices
    ? row.picked.map((choice) => typedJson(choice) as McpRuleValue)
    : entries.map((entry) => valueIn(entry, argument?.type));
  if (values.length === 0) throw new Error('Give a value');
  return test === 'oneOf' ? { path, oneOf: values } : { path, equals: values[0] };
}

export function describeCondition({ path, equals, oneOf, min, max }: McpRuleCondition): string {
  const name = [path].flat().join('.');
  if (oneOf) return `${name} is one of ${oneOf.map((value) => JSON.stringify(value)).join(', ')}`;
  if (equals !== undefined) return `${name} = ${JSON.stringify(equals)}`;
  if (max === undefined) return `${name} ≥ ${JSON.stringify(min)}`;
  return `${min === undefined ? '' : `${JSON.stringify(min)} ≤ `}${name} ≤ ${JSON.stringify(max)}`;
}
