import type { JsonObject } from '../../../core/common/json/json';
import { excerpt } from '../../../core/common/text';
import { type Condition, compileCondition, jsonTypeOf } from '../matching/conditions';
import type { McpRuleCondition } from '../rule';
import { type ArgumentSchema, argumentIn } from './argument-schema';

const MAX_NAMED = 10;
/** A text that its writer probably meant as a list, a comparison, a range or a pattern. */
const LOOKS_LIKE_A_TEST =
  /^\s*(\[.*\]\s*$|[<>≤≥]=?\s*-?\d|!=)|^[^,;]+([,;][^,;]+)+$|^[\d.-]{0,20}\.\.[\d.-]{0,20}\d$|^\*|\*$/;

const TYPE_NAMES: Record<string, string> = {
  string: 'a text',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

/** What one tool's schema makes of a condition: a flaw, or that it fits, or nothing. */
type Finding = { flaw: string } | 'fits' | 'unknown';

const quoted = (value: unknown) => excerpt(JSON.stringify(value), 80);
const nameOf = (segments: string[]) => quoted(segments.join('.'));
const listOf = (values: unknown[]) =>
  values.slice(0, MAX_NAMED).map(quoted).join(', ') + (values.length > MAX_NAMED ? ', …' : '');

/** Why these conditions may match no call of the tools that have these input schemas. */
export function conditionWarnings(written: McpRuleCondition[], schemas: JsonObject[]): string[] {
  const conditions = written.map(compileCondition);
  const warnings = conditions.map(
    (condition) =>
      flawInAll(condition, schemas) ??
      mistakenText(condition, schemas) ??
      contradiction(condition, conditions),
  );
  return [...new Set(warnings.filter((warning) => warning !== undefined))];
}

/** A rule for a whole server is sound if it fits any one tool. */
function flawInAll(condition: Condition, schemas: JsonObject[]): string | undefined {
  let flaw: string | undefined;
  for (const schema of schemas) {
    const finding = findingIn(schema, condition);
    if (finding === 'fits') return undefined;
    if (finding !== 'unknown') flaw ??= finding.flaw;
  }
  if (!flaw || schemas.length === 1) return flaw;
  return `No tool of this server fits the condition on ${nameOf(condition.segments)}. In one of them: ${flaw}`;
}

function argumentAt(
  root: JsonObject,
  segments: string[],
): ArgumentSchema | Exclude<Finding, 'fits'> {
  let argument = argumentIn(root);
  for (const [depth, segment] of segments.entries()) {
    const { types, properties } = argument;
    if (types && !types.includes('object')) {
      const outer = nameOf(segments.slice(0, depth));
      return {
        flaw: `${outer} is ${describeTypes(types)}, and a condition cannot look inside it.`,
      };
    }
    if (!properties) return 'unknown';
    const schemas = properties.get(segment);
    if (!schemas) {
      const known = properties.size > 0 ? ` There are: ${listOf([...properties.keys()])}.` : '';
      return { flaw: `The tool has no argument ${nameOf(segments.slice(0, depth + 1))}.${known}` };
    }
    argument = argumentIn(root, schemas);
  }
  return argument;
}

function findingIn(root: JsonObject, condition: Condition): Finding {
  const argument = argumentAt(root, condition.segments);
  if (argument === 'unknown' || 'flaw' in argument) return argument;
  const name = nameOf(condition.segments);
  const { types, values, min, max } = argument;
  if (!condition.values) {
    if (types && !types.includes('number'))
      return { flaw: `${name} is ${describeTypes(types)}, so it is never in a range of numbers.` };
    const overlaps = condition.min <= max && condition.max >= min;
    return overlaps ? 'fits' : { flaw: `The tool takes no ${name} in this range.` };
  }
  for (const value of condition.values) {
    if (types && !types.includes(jsonTypeOf(value)))
      return { flaw: `${name} is ${describeTypes(types)}, so it never equals ${quoted(value)}.` };
    if (values && !values.includes(value))
      return { flaw: `${name} is never ${quoted(value)}. It is one of ${listOf(values)}.` };
  }
  return 'fits';
}

function describeTypes(types: string[]): string {
  return types.map((type) => TYPE_NAMES[type] ?? type).join(' or ');
}

function mistakenText({ segments, values = new Set() }: Condition, schemas: JsonObject[]) {
  const isChoice = (value: unknown) =>
    schemas.some((schema) => {
      const argument = argumentAt(schema, segments);
      return argument !== 'unknown' && 'values' in argument && argument.values?.includes(value);
    });
  const text = [...values].find(
    (value) => typeof value === 'string' && LOOKS_LIKE_A_TEST.test(value) && !isChoice(value),
  );
  if (text === undefined) return undefined;
  return `${nameOf(segments)} must be exactly the text ${quoted(text)}, which is not read as a list, a range or a pattern.`;
}

function contradiction({ segments }: Condition, all: Condition[]): string | undefined {
  const same = all.filter((other) => JSON.stringify(other.segments) === JSON.stringify(segments));
  const min = Math.max(...same.map((it) => it.min));
  const max = Math.min(...same.map((it) => it.max));
  const meetsAll = (value: unknown) =>
    same.every(({ values }) =>
      values ? values.has(value) : typeof value === 'number' && value >= min && value <= max,
    );
  const candidates = same.find(({ values }) => values)?.values;
  if (candidates ? [...candidates].some(meetsAll) : min <= max) return undefined;
  return `All conditions must hold at once, and no ${nameOf(segments)} meets all of those on it.`;
}
