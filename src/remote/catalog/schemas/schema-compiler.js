// Plain JavaScript that needs none of our other files, so that a checker process can load it from
// the sources as well as from the build. Nothing here limits its own work: the callers do.
const { Ajv } = require('ajv');
const { Ajv2019 } = require('ajv/dist/2019');
const { Ajv2020 } = require('ajv/dist/2020');
const { RE2JS } = require('re2js');

const MAX_PROBLEMS = 20;
const MAX_PROBLEM_LENGTH = 1000;
/** The heap that an Ajv takes, and that each character of its code adds, as measured. */
const AJV_BYTES = 40_000;
const BYTES_PER_CHARACTER = 4;
const LENIENT = { strict: false, meta: false, validateSchema: false, allErrors: true };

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

/**
 * @typedef {Record<string, unknown>} Schema
 * @typedef {{ field: string, message: string }} Problem `field` is a path such as `.a.0`.
 * @typedef {(source: string, text: string) => boolean} Matcher
 * @typedef {object} CompiledSchema
 * @property {number} bytes About how much of the heap it takes.
 * @property {(value: unknown, isRounded: boolean) => Problem[] | undefined} check Gives undefined
 *   if the problems may be due to numbers that were rounded.
 */

/**
 * Throws if the schema cannot be compiled. Each schema has an Ajv of its own, so no `$id` reaches
 * another and nothing outlives the check. No `$ref` is ever fetched. The patterns of a trusted
 * schema are JavaScript's own, and those of any other are left to `matches`.
 *
 * @param {Schema} schema
 * @param {{ trusted: true } | { trusted: boolean, matches: Matcher }} options
 * @returns {CompiledSchema}
 */
function compileSchema(schema, options) {
  let bytes = AJV_BYTES;
  const Dialect = dialectOf(String(schema.$schema));
  const validate = new Dialect({
    ...LENIENT,
    validateFormats: false,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 9,
    logger: false,
    code: {
      optimize: false,
      process: (code) => ((bytes += code.length * BYTES_PER_CHARACTER), code),
      ...(!options.trusted && { regExp: patternEngine(options.matches) }),
    },
  }).compile(withoutAsync(schema));

  /** @type {CompiledSchema['check']} */
  const check = (value, isRounded) => {
    if (validate(value)) return [];
    const errors = validate.errors ?? [];
    validate.errors = null;
    if (isRounded && errors.some(({ keyword }) => UPSET_BY_ROUNDING.has(keyword))) return undefined;
    return errors.slice(0, MAX_PROBLEMS).map(problemOf);
  };
  return { bytes, check };
}

/**
 * How many characters of code the 1.x client makes of an output schema, which its time to compile
 * follows. Infinity if it cannot compile it.
 *
 * @param {Schema} schema
 */
function clientCodeSize(schema) {
  let size = 0;
  const process = (/** @type {string} */ code) => ((size += code.length), code);
  try {
    new Ajv({ ...LENIENT, logger: false, code: { optimize: false, process } }).compile(schema);
    return size;
  } catch {
    return Infinity;
  }
}

/**
 * The pattern for RE2, which never backtracks. Undefined if it needs what RE2 lacks, such as a
 * lookahead.
 *
 * @param {string} source
 * @returns {((text: string) => boolean) | undefined}
 */
function linearPattern(source) {
  try {
    const pattern = RE2JS.compile(RE2JS.translateRegExp(source));
    // Unlike `test`, this builds no automaton that would grow with every text.
    return (text) => pattern.matcher(text).find();
  } catch {
    return undefined;
  }
}

/** @param {string} declared A schema's `$schema`. */
function dialectOf(declared) {
  if (/draft-0[467]/.test(declared)) return Ajv;
  return declared.includes('2019-09') ? Ajv2019 : Ajv2020;
}

/** @param {Matcher} matches */
function patternEngine(matches) {
  const engine = (/** @type {string} */ source) => ({
    toString: () => source,
    test: (/** @type {string} */ text) => matches(source, text),
  });
  return Object.assign(engine, { code: 'patternEngine' });
}

/**
 * `$async` would turn a refusal into a rejected promise.
 *
 * @param {Schema} schema
 * @returns {Schema}
 */
function withoutAsync(schema) {
  return JSON.parse(JSON.stringify(schema), (key, node) => (key === '$async' ? undefined : node));
}

/**
 * @param {import('ajv').ErrorObject} error
 * @returns {Problem}
 */
function problemOf({ instancePath, params, message = 'is invalid' }) {
  const path = instancePath.replaceAll('/', '.').replaceAll('~1', '/').replaceAll('~0', '~');
  const { missingProperty, additionalProperty, allowedValues } = params;
  const [field, rule] =
    typeof missingProperty === 'string'
      ? [`${path}.${missingProperty}`, 'is required']
      : typeof additionalProperty === 'string'
        ? [`${path}.${additionalProperty}`, 'is not a known property']
        : [path, allowedValues ? `must be one of ${JSON.stringify(allowedValues)}` : message];
  return { field: field.slice(0, MAX_PROBLEM_LENGTH), message: rule.slice(0, MAX_PROBLEM_LENGTH) };
}

module.exports = { clientCodeSize, compileSchema, linearPattern };
