import type { JsonObject } from '../../../core/common/json/json';
import { declaredTypes } from './schema-reading';

const isNumber = (value: unknown) => Number.isFinite(value);
const isCount = (value: unknown) => Number.isSafeInteger(value) && Number(value) >= 0;
const isString = (value: unknown) => typeof value === 'string';
const isFlag = (value: unknown) => typeof value === 'boolean';
const isAnything = () => true;

/** Providers compile a pattern with engines of their own, which lack these. */
const UNCOMMON_SYNTAX = /\(\?[^:]|\\[pPk1-9]|\\u\{/;
const MAX_PATTERN_LENGTH = 1000;

/** The keywords that hold no schema, each with the test of a valid value. */
const KEYWORDS: Record<string, (value: unknown) => boolean> = {
  title: isString,
  description: isString,
  format: isString,
  default: isAnything,
  examples: Array.isArray,
  deprecated: isFlag,
  const: isAnything,
  enum: (value) => Array.isArray(value) && value.length > 0,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isNumber,
  exclusiveMaximum: isNumber,
  multipleOf: (value) => isNumber(value) && Number(value) > 0,
  minLength: isCount,
  maxLength: isCount,
  pattern: isPortablePattern,
  minItems: isCount,
  maxItems: isCount,
  uniqueItems: isFlag,
  minProperties: isCount,
  maxProperties: isCount,
};

/** These describe a value and never refuse one. */
export const ANNOTATIONS = ['title', 'description', 'format', 'default', 'examples', 'deprecated'];

/**
 * A schema's keywords that hold no schema, in draft 2020-12. `isLooser` is true if a constraint had
 * to be left out.
 */
export function plainKeywords(schema: JsonObject): { keywords: JsonObject; isLooser: boolean } {
  const given = { ...schema };
  for (const [bound, exclusive] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    // Draft 4 has a flag here, beside the bound itself.
    if (given[exclusive] === true) [given[exclusive], given[bound]] = [given[bound], undefined];
    else if (given[exclusive] === false) given[exclusive] = undefined;
  }
  const types = declaredTypes(schema);
  const keywords: JsonObject = types ? { type: types.length === 1 ? types[0] : types } : {};
  let isLooser = !types && schema.type !== undefined;
  for (const [keyword, isValid] of Object.entries(KEYWORDS)) {
    const written = given[keyword];
    if (written === undefined) continue;
    const isQuotedNumber =
      typeof written === 'string' && /^-?\d+(\.\d+)?$/.test(written) && !isValid(written);
    const value = isQuotedNumber ? Number(written) : written;
    if (isValid(value)) keywords[keyword] = value;
    else isLooser ||= !ANNOTATIONS.includes(keyword);
  }
  return { keywords, isLooser };
}

export function isPortablePattern(pattern: unknown): boolean {
  if (
    typeof pattern !== 'string' ||
    pattern.length > MAX_PATTERN_LENGTH ||
    UNCOMMON_SYNTAX.test(pattern)
  )
    return false;
  try {
    // It is only parsed, and never run.
    return new RegExp(pattern, 'u') instanceof RegExp;
  } catch {
    return false;
  }
}
