import { compareNumber, isInteger, isNumber, parse } from 'lossless-json';

/** JSON that does not match this has no number that JavaScript would change. */
const LONG_NUMBER = /(?:^|[\s:,[])-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;

/** A number that JavaScript would change. `JSON.stringify` writes it digit for digit. */
export class ExactNumber {
  constructor(readonly text: string) {}

  /** A browser without `JSON.rawJSON` shows the digits in quotes. */
  toJSON(): unknown {
    return (JSON as { rawJSON?: (text: string) => unknown }).rawJSON?.(this.text) ?? this.text;
  }
}

/** Reads the text of a JSON number. */
export function readNumber(text: string): number | ExactNumber {
  const number = Number(text);
  const written = String(number);
  const isSame =
    isInteger(text) && number !== 0
      ? written === text
      : isNumber(written) && compareNumber(text, written) === 0;
  return isSame ? number : new ExactNumber(text);
}

/** Like `JSON.parse`, but changes no number. */
export function parseExactJson(json: string): unknown {
  if (!LONG_NUMBER.test(json)) return JSON.parse(json);
  return parse(json, null, { parseNumber: readNumber, onDuplicateKey: ({ newValue }) => newValue });
}
