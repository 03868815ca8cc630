import { wouldChange } from './exact-number';

const QUOTE = 0x22;
const PLUS = 0x2b;
const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const UPPER_E = 0x45;
const BACKSLASH = 0x5c;
const LOWER_E = 0x65;

/** A double holds any number of up to this many digits, unless its exponent has three digits. */
const SAFE_DIGITS = 15;

/**
 * Where a valid JSON text has numbers that `JSON.parse` changes. Every reply passes through here,
 * so it jumps over strings and allocates nothing for an ordinary number.
 */
export function changedNumbersIn(json: string): [start: number, end: number][] {
  const found: [number, number][] = [];
  for (let at = 0; at < json.length; at++) {
    let code = json.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(json, at);
    if (!isDigit(code)) continue;

    const start = at;
    do code = codeAt(json, ++at);
    while (isDigit(code) || code === DOT);
    const digitsEnd = at;
    if (code === LOWER_E || code === UPPER_E) {
      do code = codeAt(json, ++at);
      while (isDigit(code) || code === PLUS || code === MINUS);
    }
    if (digitsEnd - start <= SAFE_DIGITS && at - digitsEnd < 'e100'.length) continue;
    if (at === digitsEnd && isPrintedDouble(json, start, at)) continue;
    if (!wouldChange(json.slice(start, at))) continue;
    found.push([json[start - 1] === '-' ? start - 1 : start, at]);
  }
  return found;
}

function isDigit(code: number): boolean {
  return code >= ZERO && code <= NINE;
}

/** Checks the bounds first, because one read past the end makes V8 compile slower code. */
function codeAt(json: string, at: number): number {
  return at < json.length ? json.charCodeAt(at) : 0;
}

/** Where the string that opens at this position ends. */
export function closingQuote(json: string, opening: number): number {
  for (let at = opening; ;) {
    at = json.indexOf('"', at + 1);
    if (at < 0) return json.length;
    let backslashes = 0;
    while (json.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
}

/** The powers of ten that a double holds exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const LOW_DIGITS = 8;
/** Adding this share of a double to it gives the next double. */
const NEXT_DOUBLE = 2 ** -53 + 2 ** -105;
/** Far more than the error of the arithmetic below. A closer call is left to `wouldChange`. */
const MARGIN = 1e-6;

/**
 * True only if a decimal such as 0.30000000000000004 is just how JavaScript prints some double. It
 * spares a reply full of them the cost of parsing and printing each one again. JavaScript prints the
 * shortest decimal that rounds to the double, and of those the nearest.
 */
function isPrintedDouble(json: string, start: number, end: number): boolean {
  // The digits as a whole number, which may pass 2^53 and so is kept as the sum high + low.
  let high = 0;
  let low = 0;
  let lowScale = 1;
  let decimals = 0;
  for (let at = start; at < end; at++) {
    const digit = json.charCodeAt(at) - ZERO;
    if (digit < 0) decimals = end - at - 1;
    else if (at < end - LOW_DIGITS) high = high * 10 + digit;
    else {
      low = low * 10 + digit;
      lowScale *= 10;
    }
  }
  high *= lowScale;
  if (decimals === 0 || decimals >= POWERS_OF_TEN.length || high >= 1e17) return false;

  // Distances are in units of the last digit. `offset` is from the nearest double to the decimal.
  const scale = POWERS_OF_TEN[decimals]!;
  const guess = (high + low) / scale;
  const guessOffset = high - guess * scale + low - productError(guess, scale);
  const nearest = guess + guessOffset / scale;
  const offset = guessOffset - (nearest - guess) * scale;
  const halfGap = ((nearest + nearest * NEXT_DOUBLE - nearest) * scale) / 2;

  const lastDigit = json.charCodeAt(end - 1) - ZERO;
  const toShorter = Math.min(Math.abs(offset - lastDigit), offset + 10 - lastDigit);
  return Math.abs(offset) < Math.min(0.5, halfGap) - MARGIN && toShorter > halfGap + MARGIN;
}

/** What rounding takes from `a * b`, by Dekker's method of multiplying halves, which is exact. */
function productError(a: number, b: number): number {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

function upperHalf(value: number): number {
  const spread = value * (2 ** 27 + 1);
  return spread - (spread - value);
}
