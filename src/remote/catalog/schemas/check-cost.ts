import { type JsonObject, isContainer } from '../../../core/common/json/json';

// Upper bounds on what a check can cost, found without running it. With its references written
// out, a schema is a tree, and each part of it meets each part of a value once at most. So the work
// is at most the weight of the one times that of the other, whichever keywords the schema uses.
// A weight is a count of JSON values, with more for long strings and long paths.

/** Compiling a schema of this weight takes 10 to 20 ms. */
const MAX_SCHEMA_WEIGHT = 200;
/** The most that a schema's weight times a value's may be. */
const MAX_WORK = 30_000;
/**
 * Two things take the square of a value's weight: `uniqueItems` compares every pair, and each
 * reference copies the list of problems so far. This limit is in such copies of one problem.
 */
const MAX_PAIR_WORK = 10_000_000;
const COPIES_PER_COMPARISON = 100;

const LOCAL_POINTER = /^#(?:\/[\w$.-]+)*$/;
/** Text for people, which is never compiled. */
const PROSE = new Set(['description', 'title', '$comment', '$schema']);

/**
 * The weight of the heaviest value that may be checked against this schema on the event loop. Zero
 * if even compiling it may take too long, or if its references cannot be written out.
 */
export function inlineCapacity(schema: JsonObject): number {
  let weight = 0;
  let references = 0;
  let uniqueLists = 0;

  const fits = (node: unknown, key: string, pathLength: number): boolean => {
    weight += 1 + (pathLength >> 6);
    if (typeof node === 'string') weight += node.length >> (PROSE.has(key) ? 8 : 3);
    if (weight > MAX_SCHEMA_WEIGHT) return false;
    if (key === 'uniqueItems') uniqueLists++;
    if (isContainer(node)) {
      // The code for each entry may mention all the others.
      weight += Math.floor(Object.keys(node).length ** 2 / 128);
      return everyEntry(node, (name, item) => fits(item, name, pathLength + name.length + 1));
    }
    if (typeof node !== 'string' || !key.startsWith('$') || PROSE.has(key)) return true;
    // Every other `$` keyword may change where a reference leads, except for the root's own id.
    if (key !== '$ref') return key === '$id' && pathLength === '/$id'.length;
    references++;
    // A cycle needs no special care: it soon weighs too much.
    return LOCAL_POINTER.test(node) && fits(targetOf(schema, node), '', pathLength);
  };

  if (!fits(schema, '', 0)) return 0;
  const pairWork = references * weight + uniqueLists * COPIES_PER_COMPARISON;
  return Math.floor(Math.min(MAX_WORK / weight, Math.sqrt(MAX_PAIR_WORK / pairWork)));
}

/** Stops at the limit, so it is quick on a large value. */
export function weighsAtMost(value: unknown, limit: number): boolean {
  let weight = 0;
  const fits = (node: unknown, pathLength: number): boolean => {
    weight += 1 + (pathLength >> 4) + (typeof node === 'string' ? node.length >> 7 : 0);
    if (weight > limit) return false;
    return (
      !isContainer(node) ||
      everyEntry(node, (name, item) => fits(item, pathLength + name.length + 1))
    );
  };
  return fits(value, 0);
}

/** Plain characters, classes, groups and repeats. Flags and Unicode tables are slow to compile. */
const PLAIN_PATTERN = /^(?:[^\\(]|\\[^A-Za-z]|\\[bBdDfnrsStuvwWx]|\((?!\?)|\(\?:)*$/;
const REPEAT = /(\)?)\{(?:\d+,)?(\d+),?\}/g;
const MAX_PATTERN_LENGTH = 1000;
/** Even the shortest pattern takes some time to compile and to start. */
const LEAST_PATTERN_WEIGHT = 100;

/** About the most instructions that RE2 can make of a pattern, or Infinity if that is not plain. */
export function patternWeight(source: string): number {
  if (source.length > MAX_PATTERN_LENGTH || !PLAIN_PATTERN.test(source)) return Infinity;
  let weight = source.length + 1;
  // A repeated group is taken to be all that comes before it.
  for (const [, group, count] of source.matchAll(REPEAT)) {
    weight = group ? weight * Math.max(Number(count), 1) : weight + Number(count);
  }
  return Math.max(weight, LEAST_PATTERN_WEIGHT);
}

function everyEntry(node: object, test: (name: string, item: unknown) => boolean): boolean {
  if (Array.isArray(node)) return node.every((item) => test('', item));
  for (const name in node) if (!test(name, (node as JsonObject)[name])) return false;
  return true;
}

function targetOf(schema: JsonObject, pointer: string): unknown {
  const step = (node: unknown, name: string) =>
    isContainer(node) ? (node as JsonObject)[name] : undefined;
  return pointer.split('/').slice(1).reduce(step, schema);
}
