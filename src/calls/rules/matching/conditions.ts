import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpRuleCondition, McpRuleValue } from '../rule';

/**
 * `doubt` is a value of another type than the condition's. A server may well read `"500"` as 500,
 * so such a value neither satisfies an allow rule nor slips past a deny rule.
 */
export type Match = 'yes' | 'doubt' | 'no';

/** A condition, ready to be tested. Without `values`, it tests a number against its bounds. */
export interface Condition {
  /** The same for conditions that are written alike. */
  key: string;
  segments: string[];
  types: ReadonlySet<string>;
  values?: ReadonlySet<unknown>;
  min: number;
  max: number;
}

export function segmentsOf(path: McpRuleCondition['path']): string[] {
  return typeof path === 'string' ? path.split('.').map((segment) => segment.trim()) : path;
}

export function jsonTypeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function compileCondition(condition: McpRuleCondition): Condition {
  const { path, equals, oneOf, min = -Infinity, max = Infinity } = condition;
  const values: McpRuleValue[] | undefined = equals === undefined ? oneOf : [equals];
  const types = new Set(values?.map(jsonTypeOf) ?? ['number']);
  const segments = segmentsOf(path);
  const key = JSON.stringify([segments, values, min, max]);
  return { key, segments, types, values: values && new Set(values), min, max };
}

/**
 * Combines the conditions. If one certainly fails the result is no match, even if others cannot be
 * evaluated.
 */
export function matchAll(conditions: readonly Condition[], args: JsonObject): Match {
  let all: Match = 'yes';
  for (const condition of conditions) {
    const one = match(condition, args);
    if (one === 'no') return one;
    if (one === 'doubt') all = one;
  }
  return all;
}

function match({ segments, types, values, min, max }: Condition, args: JsonObject): Match {
  let value: unknown = args;
  for (const segment of segments) {
    if (!isObject(value)) return 'doubt';
    if (!Object.hasOwn(value, segment)) return 'no';
    value = value[segment];
  }
  if (!types.has(jsonTypeOf(value))) return 'doubt';
  const holds = values ? values.has(value) : (value as number) >= min && (value as number) <= max;
  return holds ? 'yes' : 'no';
}
