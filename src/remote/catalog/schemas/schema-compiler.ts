import { Ajv, type ErrorObject, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020';
import { RE2JS } from 're2js';
import type { FieldProblem } from '../../../core/common/errors';
import { withNearestNumbers } from '../../../core/common/json/exact-json';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { excerpt } from '../../../core/common/text';

const MAX_PROBLEMS = 20;
/** Compiling takes about as long as a check may. */
const MAX_REMOTE_SCHEMA_NODES = 1000;
const MAX_PATTERN_LENGTH = 1000;
/**
 * The most that one check may spend on patterns, as characters times a pattern's instructions. A
 * match cannot be interrupted, so the clock cannot limit it.
 */
const MAX_PATTERN_WORK = 1_000_000;
/** `uniqueItems` compares every pair, and cannot be interrupted either. */
const MAX_UNIQUE_ITEMS = 500;
const TIME_LIMIT = { remote: 25, trusted: 1000 };
/**
 * The clock is read only every so many steps, so that a busy machine cannot time an ordinary check
 * out.
 */
const TICKS_PER_LOOK = 64;

/** These can fail for a rounded number though they hold for the exact one. */
const UPSET_BY_ROUNDING = new Set([
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'uniqueItems',
  'not',
  'oneOf',
  'if',
  'contains',
]);

const TICK = 'x-tick';
const GIVE_UP = new Error('The check was given up.');

/** The problems of a value, or undefined if it could not be checked within the limits. */
export type SchemaCheck = (value: unknown, root: string) => FieldProblem[] | undefined;

/**
 * Throws if the schema cannot be compiled. Each schema has an Ajv of its own, so no `$id` reaches
 * another and nothing outlives the check. No `$ref` is ever fetched.
 */
export function compileSchema(schema: JsonObject, { trusted }: { trusted: boolean }): SchemaCheck {
  let deadline = 0;
  let ticks = 0;
  let patternWork = 0;
  const regExp = linearRegExp((work) => {
    if ((patternWork += work) > MAX_PATTERN_WORK) throw GIVE_UP;
  });
  const Dialect = /draft-0[467]/.test(String(schema.$schema)) ? Ajv : Ajv2020;
  const ajv = new Dialect({
    strict: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    allErrors: true,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 9,
    logger: false,
    code: { optimize: false, ...(!trusted && { regExp }) },
  });

  ajv.addKeyword({
    keyword: TICK,
    errors: false,
    validate(hasUniqueItems: boolean, data: unknown) {
      const isLate = ++ticks % TICKS_PER_LOOK === 0 && performance.now() > deadline;
      const isTooLong = hasUniqueItems && Array.isArray(data) && data.length > MAX_UNIQUE_ITEMS;
      if (isLate || (isTooLong && !trusted)) throw GIVE_UP;
      return true;
    },
  });
  const validate = ajv.compile(withTicks(schema, trusted ? Infinity : MAX_REMOTE_SCHEMA_NODES));

  return (value, root) => {
    deadline = performance.now() + (trusted ? TIME_LIMIT.trusted : TIME_LIMIT.remote);
    ticks = patternWork = 0;
    try {
      if (validate(value)) return [];
      // Ajv takes an exact number for an object, so a value with one gets a second try.
      const rounded = withNearestNumbers(value);
      if (rounded !== value && validate(rounded)) return [];
      const errors = validate.errors ?? [];
      validate.errors = null;
      const isInDoubt =
        rounded !== value && errors.some(({ keyword }) => UPSET_BY_ROUNDING.has(keyword));
      if (isInDoubt) return undefined;
      return errors.slice(0, MAX_PROBLEMS).map((error) => problemOf(error, root));
    } catch {
      // Out of time, or out of stack on a `$ref` that leads back to itself.
      return undefined;
    }
  };
}

/**
 * A copy in which every subschema looks at the clock, since a few nested `$ref`s can take for ever.
 * The keyword is not enumerable, so it is never mistaken for a property name or part of a `const`.
 */
function withTicks(schema: JsonObject, maxNodes: number): JsonObject {
  let nodes = 0;
  return JSON.parse(JSON.stringify(schema), (key, node: unknown) => {
    // `$async` would turn a refusal into a rejected promise, and our keyword is ours alone.
    if (key === '$async' || key === TICK) return undefined;
    if (typeof node === 'object' && ++nodes > maxNodes) throw GIVE_UP;
    if (!isObject(node)) return node;
    return Object.defineProperty(node, TICK, { value: node.uniqueItems === true });
  }) as JsonObject;
}

/** RE2 never backtracks. A pattern that needs to is given up on, but only once a value meets it. */
function linearRegExp(spend: (work: number) => void): NonNullable<Options['code']>['regExp'] {
  const engine = (source: string) => {
    let pattern: RE2JS | undefined;
    return {
      toString: () => source,
      test(text: string) {
        if (source.length > MAX_PATTERN_LENGTH) throw GIVE_UP;
        pattern ??= RE2JS.compile(RE2JS.translateRegExp(source));
        spend((text.length + 1) * pattern.programSize());
        return pattern.test(text);
      },
    };
  };
  return Object.assign(engine, { code: 'linearRegExp' });
}

function problemOf({ instancePath, params, message = 'is invalid' }: ErrorObject, root: string) {
  const path = root + instancePath.replaceAll('/', '.').replaceAll('~1', '/').replaceAll('~0', '~');
  const { missingProperty, additionalProperty, allowedValues } = params as JsonObject;
  const [field, rule] =
    typeof missingProperty === 'string'
      ? [`${path}.${missingProperty}`, 'is required']
      : typeof additionalProperty === 'string'
        ? [`${path}.${additionalProperty}`, 'is not a known property']
        : [path, allowedValues ? `must be one of ${JSON.stringify(allowedValues)}` : message];
  return { field: excerpt(field, 200), message: excerpt(rule) };
}
