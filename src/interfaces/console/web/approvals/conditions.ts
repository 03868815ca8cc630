import type { McpRuleCondition, McpRuleValue } from '../../../../calls/rules/rule';
import { typedJson, typedNumber } from '../forms/schema-fields';
import type { Pair } from '../ui/pairs-field';

const RANGE = /^(-?\d+(?:\.\d+)?)?\s*\.\.\s*(-?\d+(?:\.\d+)?)?$/;

/** Reads `10..100`, `..100`, a JSON list, a JSON value, or else plain text. */
export function conditionOf([argument, test]: Pair): McpRuleCondition {
  const path = argument.trim();
  const text = test.trim();
  const [, min, max] = RANGE.exec(text) ?? [];
  // A number that JavaScript would change is sent as it was typed, and the API refuses it by name.
  const bound = (digits: string) => typedNumber(digits) as number;
  if (min || max) return { path, ...(min && { min: bound(min) }), ...(max && { max: bound(max) }) };
  const value = typedJson(text);
  if (Array.isArray(value)) return { path, oneOf: value as McpRuleValue[] };
  return { path, equals: value === undefined ? text : (value as McpRuleValue) };
}

export function describeCondition({ path, equals, oneOf, min, max }: McpRuleCondition): string {
  const name = [path].flat().join('.');
  if (oneOf) return `${name} is one of ${JSON.stringify(oneOf)}`;
  if (equals !== undefined) return `${name} = ${JSON.stringify(equals)}`;
  return [min, name, max].filter((part) => part !== undefined).join(' ≤ ');
}
