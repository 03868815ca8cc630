import { randomUUID } from 'node:crypto';
import { changedNumbersIn } from './changed-numbers';
import { McpExactNumber, isExactNumber, writingExactNumbers } from './exact-number';
import { type JsonObject, isContainer } from './json';
import { MAX_RESULT_DEPTH, findFlaw } from './value-checks';

// A parser or writer in JavaScript is many times slower than the built-in ones. So an exact number
// passes through those as a string with a mark, which never leaves the process and cannot be guessed.
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');

/**
 * Like `JSON.parse`, but a number that JavaScript would change becomes an `McpExactNumber`. `value`
 * is what `JSON.parse` made of the text, for a caller that has it already.
 */
export function parseExactJson(json: string, value: unknown = JSON.parse(json)): unknown {
  const changed = changedNumbersIn(json);
  if (changed.length === 0) return value;

  let marked = '';
  let copied = 0;
  for (const [start, end] of changed) {
    marked += `${json.slice(copied, start)}"${MARK}${json.slice(start, end)}"`;
    copied = end;
  }
  const root = [JSON.parse(marked + json.slice(copied)) as unknown];
  forEachLeaf(root, (leaf, holder, key) => {
    if (typeof leaf !== 'string' || !leaf.startsWith(MARK)) return;
    holder[key] = new McpExactNumber(leaf.slice(MARK.length));
  });
  return root[0];
}

/** Like `JSON.stringify`, but writes an `McpExactNumber` as a number, digit for digit. */
export function stringifyExactJson(
  value: unknown,
  replacer?: (key: string, value: unknown) => unknown,
): string {
  let isMarked = false;
  const mark = (text: string) => {
    isMarked = true;
    return MARK + text;
  };
  const json = writingExactNumbers(mark, () => JSON.stringify(value, replacer));
  return isMarked ? json.replace(MARKED, '$1') : json;
}

/** The value itself, or a copy with the nearest JavaScript number in place of each exact one. */
export function withNearestNumbers(value: unknown): unknown {
  const hasExact = findFlaw(value, MAX_RESULT_DEPTH, isExactNumber) !== undefined;
  return hasExact ? JSON.parse(stringifyExactJson(value)) : value;
}

/** Visits every value that is neither an object nor a list, at any depth. It never ends on a cycle. */
export function forEachLeaf(
  root: object,
  visit: (leaf: unknown, holder: JsonObject, key: string | number) => void,
): void {
  // Recursion allocates nothing, which shows on millions of values. Only what could overflow the
  // stack is put off.
  const putOff = [root];
  const enter = (holder: object, depth: number) => {
    if (Array.isArray(holder)) {
      for (let index = 0; index < holder.length; index++) step(holder, index, depth);
    } else for (const key in holder) if (Object.hasOwn(holder, key)) step(holder, key, depth);
  };
  const step = (holder: object, key: string | number, depth: number) => {
    const item = (holder as JsonObject)[key];
    if (!isContainer(item)) visit(item, holder as JsonObject, key);
    else if (depth < MAX_RESULT_DEPTH) enter(item, depth + 1);
    else putOff.push(item);
  };
  for (let holder; (holder = putOff.pop());) enter(holder, 0);
}
