import { randomUUID } from 'node:crypto';
import { closingQuote } from './changed-numbers';
import { parseExactJson } from './exact-json';
import type { JsonObject } from './json';

// A text is cut at commas, and each piece is made valid JSON for the built-in parser: it opens again
// what the piece before it left open, and closes what it leaves open itself. So `{"a":[1,2]}` becomes
// `{"a":[1]}` and `{"…":[0,2]}`, where the key `…` and the `0` stand for what came before.
const BEFORE = randomUUID();

/** Every piece repeats the open brackets, so their number must be bounded. */
const MAX_OPEN = 512;

/** A list that is open, or an object with the place of its latest key. */
interface Bracket {
  isList: boolean;
  keyStart: number;
}

export interface JsonPiece {
  json: string;
  /** The keys that lead from the root to where the next piece goes on. Null means a list's last item. */
  path: (string | null)[];
}

/** Cuts a JSON text into pieces of about this length. Throws a `RangeError` if it is nested too deeply. */
export function* piecesOf(json: string, length: number): Generator<JsonPiece> {
  const open: Bracket[] = [];
  let opening = '';
  let start = 0;
  for (let cut; (cut = nextCut(json, start, start + length, open)) < json.length; start = cut) {
    const text = json.slice(start, cut);
    if (/[[{]/.test(text.trimEnd().slice(-1))) throw new SyntaxError('A comma follows no value.');
    const closing = open.map(({ isList }) => (isList ? ']' : '}')).reverse();
    const path = open
      .slice(0, -1)
      .map(({ isList, keyStart }) => (isList ? null : stringAt(json, keyStart)));
    yield { json: opening + text + closing.join(''), path };
    opening = `${open.map(({ isList }) => (isList ? '[' : `{"${BEFORE}":`)).join('')}0`;
  }
  yield { json: opening + json.slice(start), path: [] };
}

/** The first comma after `earliest`. It keeps `open` up to date on its way there. */
function nextCut(json: string, start: number, earliest: number, open: Bracket[]): number {
  let stringStart = 0;
  for (let at = start; at < json.length; at++) {
    const character = json[at];
    if (character === '"') at = closingQuote(json, (stringStart = at));
    else if (character === ',' && at > earliest && open.length > 0) return at;
    else if (character === ':' && open.length > 0) open.at(-1)!.keyStart = stringStart;
    else if (character === ']' || character === '}') open.pop();
    else if (character === '[' || character === '{') {
      if (open.push({ isList: character === '[', keyStart: 0 }) > MAX_OPEN) {
        throw new RangeError('The text is nested too deeply.');
      }
    }
  }
  return json.length;
}

function stringAt(json: string, start: number): string {
  return JSON.parse(json.slice(start, closingQuote(json, start) + 1)) as string;
}

/** Joins pieces into the value that `parseExactJson` would have made of the whole text. */
export class JoinedJson {
  value: unknown;
  /** The containers that the last piece left open, from the root inwards. */
  private open: object[] = [];

  add({ json, path }: JsonPiece): void {
    let part = parseExactJson(json);
    if (this.open.length === 0) this.value = part;
    for (const container of this.open) part = append(container, part as object);

    this.open = [this.value as object];
    for (const key of path) {
      const holder = this.open.at(-1);
      const last = key === null ? (holder as unknown[]).at(-1) : (holder as JsonObject)[key];
      this.open.push(last as object);
    }
  }
}

/** Moves the members of `part` over, except the one that stands for what came before, which it returns. */
function append(container: object, part: object): unknown {
  if (Array.isArray(part)) {
    for (let index = 1; index < part.length; index++) (container as unknown[]).push(part[index]);
    return part[0];
  }
  for (const [key, value] of Object.entries(part)) {
    if (key === BEFORE) continue;
    // An assignment would take the key `__proto__` for an order to change the prototype.
    const plain = { value: value as unknown, writable: true, enumerable: true, configurable: true };
    Object.defineProperty(container, key, plain);
  }
  return (part as JsonObject)[BEFORE];
}
