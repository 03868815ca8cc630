// The program of a checker process, which compiles and checks what is too costly for the host's
// event loop. Plain JavaScript, so that Node can start it from the sources as well as from the build.
const { Script, createContext } = require('node:vm');
const { LRUCache } = require('lru-cache');
const { clientCodeSize, compileSchema, linearPattern } = require('./schema-compiler');

/**
 * @typedef {import('./checker-process').CheckerTask} CheckerTask
 * @typedef {import('./checker-process').CheckerMessage} CheckerMessage
 * @typedef {import('./checker-process').CheckerReply} CheckerReply
 */

/** RE2 is slow on a long text, where JavaScript's own engine does better with any honest pattern. */
const LONGEST_LINEAR_TEXT = 10_000;

const [timeLimit, cacheBytes] = process.argv.slice(2).map(Number);

/** @type {LRUCache<string, import('./schema-compiler').CompiledSchema>} */
const schemas = new LRUCache({ maxSize: cacheBytes ?? 1, sizeCalculation: ({ bytes }) => bytes });
/** @type {LRUCache<string, (text: string) => boolean>} */
const patterns = new LRUCache({
  max: 200,
  memoMethod: (source) => linearPattern(source) ?? nativePattern(source),
});

/** @param {string} source */
function nativePattern(source) {
  const pattern = new RegExp(source, 'u');
  return (/** @type {string} */ text) => pattern.test(text);
}

/** @type {import('./schema-compiler').Matcher} */
function matches(source, text) {
  return (text.length > LONGEST_LINEAR_TEXT ? nativePattern(source) : patterns.memo(source))(text);
}

const sandbox = createContext({ work: undefined });
const runWork = new Script('work()');

/**
 * V8 stops the work at the limit wherever it is, so that even a checker whose host has died ends.
 *
 * @template Result
 * @param {() => Result} work
 * @returns {Result}
 */
function withinTimeLimit(work) {
  sandbox.work = work;
  try {
    return runWork.runInContext(sandbox, { timeout: timeLimit });
  } finally {
    sandbox.work = undefined;
  }
}

/**
 * @param {CheckerTask} task
 * @param {string} json
 * @param {boolean} isRounded
 * @returns {Omit<CheckerReply, 'time'>}
 */
function perform(task, json, isRounded) {
  if (task.kind === 'measure') {
    return { codeSize: withinTimeLimit(() => clientCodeSize(JSON.parse(task.schema))) };
  }
  const { key, trusted } = task;
  const known = schemas.get(key);
  const compiled =
    known ?? withinTimeLimit(() => compileSchema(JSON.parse(task.schema), { trusted, matches }));
  if (!known) schemas.set(key, compiled);
  const value = json === '' ? undefined : JSON.parse(json);
  return { problems: withinTimeLimit(() => compiled.check(value, isRounded)) };
}

let received = '';
process.on('message', (/** @type {CheckerMessage} */ { piece, task, isRounded }) => {
  received += piece;
  if (!task) return;
  const began = performance.now();
  let reply;
  try {
    reply = perform(task, received, isRounded);
  } catch {
    // Out of time, out of stack on a `$ref` that leads back to itself, or not a valid schema.
    reply = { hasFailed: true };
  }
  received = '';
  process.send?.({ ...reply, time: performance.now() - began });
});
process.send?.({ time: 0 });
