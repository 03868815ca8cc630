import { isExactNumber } from '../../../core/common/json/exact-number';
import { type JsonObject, isContainer } from '../../../core/common/json/json';

/** In characters. Writing this many takes a few milliseconds at worst. */
const PIECE_LENGTH = 32 * 1024;

/** A list, an object or a long string that has been written up to `at`. */
type Open =
  | { kind: 'list'; at: number; value: unknown[] }
  | { kind: 'object'; at: number; value: JsonObject; keys: string[]; comma: string }
  | { kind: 'string'; at: number; value: string };

/**
 * Writes a JSON value as text a piece at a time, since `JSON.stringify` and `structuredClone`
 * cannot pause. An exact number is written as a number, and `undefined` as no text at all.
 */
export class JsonPieces {
  hasExactNumber = false;
  private readonly open: Open[] = [];
  private piece = '';

  constructor(value: unknown) {
    if (value !== undefined) this.begin(value);
  }

  get isDone(): boolean {
    return this.open.length === 0;
  }

  next(): string {
    while (!this.isDone && this.piece.length < PIECE_LENGTH) this.advance(this.open.at(-1)!);
    const { piece } = this;
    this.piece = '';
    return piece;
  }

  private begin(value: unknown): void {
    if (Array.isArray(value)) this.enter('[', { kind: 'list', at: 0, value });
    else if (isContainer(value)) {
      const keys = Object.keys(value);
      this.enter('{', { kind: 'object', at: 0, value: value as JsonObject, keys, comma: '' });
    } else if (typeof value === 'string' && value.length > PIECE_LENGTH) {
      this.enter('"', { kind: 'string', at: 0, value });
    } else if (isExactNumber(value)) {
      this.hasExactNumber = true;
      this.piece += value.text;
    } else this.piece += JSON.stringify(value) ?? 'null';
  }

  private advance(open: Open): void {
    if (open.kind === 'string') {
      if (open.at >= open.value.length) return this.leave('"');
      // Half a surrogate pair is written as an escape, and meets its other half when it is parsed.
      const part = open.value.slice(open.at, (open.at += PIECE_LENGTH));
      this.piece += JSON.stringify(part).slice(1, -1);
    } else if (open.kind === 'list') {
      if (open.at >= open.value.length) return this.leave(']');
      if (open.at > 0) this.piece += ',';
      this.begin(asJson(open.value[open.at++]));
    } else {
      const key = open.keys[open.at++];
      if (key === undefined) return this.leave('}');
      const item = asJson(open.value[key]);
      if (item === undefined) return;
      this.piece += `${open.comma}${JSON.stringify(key)}:`;
      open.comma = ',';
      this.begin(item);
    }
  }

  private enter(mark: string, open: Open): void {
    this.piece += mark;
    this.open.push(open);
  }

  private leave(mark: string): void {
    this.piece += mark;
    this.open.pop();
  }
}

/** A value from the host's own code may hold such things as a `Date`. */
function asJson(value: unknown): unknown {
  const toJSON = isContainer(value) && (value as JsonObject).toJSON;
  return typeof toJSON === 'function' ? toJSON.call(value) : value;
}
