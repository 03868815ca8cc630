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
  const count = new SizeCount(json);
  count.advance(json.length);
  return count.size;
}

/** Works out the `parsedSize` of a long text, a part at a time. */
export class SizeCount {
  size: number;
  private position = 0;

  constructor(private readonly json: string) {
    this.size = textSize(json.length);
  }

  /** Reads this many more characters, of which a string is one. Returns whether any are left. */
  advance(length: number): boolean {
    const { json } = this;
    let { size, position: at } = this;
    for (let left = length; left > 0 && at < json.length; left--, at++) {
      const code = json.charCodeAt(at);
      if (code < COSTS.length) size += COSTS[code]!;
      if (code === QUOTE) at = closingQuote(json, at);
    }
    this.size = size;
    this.position = at;
    return at < json.length;
  }
}

/** The least that a text of this length will take, for one that has not yet been read in full. */
export function textSize(length: number): number {
  return length * CHARACTER;
}
