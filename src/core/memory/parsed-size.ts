import { closingQuote } from '../common/json/changed-numbers';

// What each part of a JSON text adds to the heap once it is parsed, in bytes, rounded up from what
// V8 was measured to take. `[{},{},…]` takes twenty times its length, and a long string about its own.
const OBJECT_OR_LIST = 56;
const ITEM = 8;
const PROPERTY = 80;
const STRING = 24;
const FRACTION = 16;
/** The text itself, the strings that are parsed from it, and the text that they are written to again. */
const CHARACTER = 3;

/** The most that one character can add. A short text is counted at this rate, without reading it. */
const WORST_CHARACTER = 36;
const SHORT_TEXT = 1024;

const QUOTE = 0x22;
const COSTS = new Uint8Array(128);
for (const [characters, cost] of [
  ['{[', OBJECT_OR_LIST],
  [',', ITEM],
  [':', PROPERTY],
  ['"', STRING],
  ['.', FRACTION],
] as const) {
  for (const character of characters) COSTS[character.charCodeAt(0)] = cost;
}

/** About how much of the heap a JSON text takes while it is parsed, held and written out again. */
export function parsedSize(json: string): number {
  if (json.length <= SHORT_TEXT) return json.length * WORST_CHARACTER;
  let size = textSize(json.length);
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code < COSTS.length) size += COSTS[code]!;
    if (code === QUOTE) at = closingQuote(json, at);
  }
  return size;
}

/** The least that a text of this length will take, for one that has not yet been read in full. */
export function textSize(length: number): number {
  return length * CHARACTER;
}
