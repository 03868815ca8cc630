import { compareNumber, isInteger, isNumber } from 'lossless-json';

/**
 * A number in a result that a JavaScript number would change, such as `1234567890123456789` or
 * `1e400`. `String()` gives its digits, and `JSON.stringify` writes them as a string.
 */
export class McpExactNumber {
  /** @param text The number as JSON writes it. It is what `structuredClone` keeps. */
  constructor(readonly text: string) {
    if (!isNumber(text)) throw new TypeError('An McpExactNumber needs the text of a JSON number.');
    Object.freeze(this);
  }

  toString(): string {
    return this.text;
  }

  /** The nearest JavaScript number, so that arithmetic and comparisons work. */
  valueOf(): number {
    return Number(this.text);
  }

  toJSON(): string {
    return writer ? writer(this.text) : this.text;
  }
}

let writer: ((text: string) => string) | undefined;

/** While `work` runs, `JSON.stringify` writes each exact number as the string that `write` returns. */
export function writingExactNumbers(write: (text: string) => string, work: () => string): string {
  const previous = writer;
  writer = write;
  try {
    return work();
  } finally {
    writer = previous;
  }
}

export function isExactNumber(value: unknown): value is McpExactNumber {
  return value instanceof McpExactNumber;
}

/** Whether JavaScript would read this JSON number and then write another. */
export function wouldChange(text: string): boolean {
  const number = Number(text);
  const written = String(number);
  if (written === text) return false;
  // An integer must keep its form too, since a reader of integers refuses 1e+21.
  if (!Number.isFinite(number) || (isInteger(text) && number !== 0)) return true;
  return compareNumber(text, written) !== 0;
}

/**
 * Guesses whether another parser has rounded this number, when its original text is gone. Any number
 * past 2^53 may have been, except one with few digits, such as 6.02e23.
 */
export function mayHaveChanged(value: unknown): boolean {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
  return !/^-?\d(\.\d{1,14})?e/.test(String(value));
}
