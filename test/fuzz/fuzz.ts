import fc from 'fast-check';
import { it } from 'vitest';

const { FUZZ_SECONDS, FUZZ_SEED } = process.env;
const time = Number(FUZZ_SECONDS) * 1000;

/** A test of a property: this many runs with a fixed seed, or as many as `npm run fuzz` has time for. */
export function fuzz(name: string, numRuns: number, property) {
  const long = { seed: Number(FUZZ_SEED), numRuns: 2 ** 31, interruptAfterTimeLimit: time };
  it(name, () => fc.assert(property, time ? long : { numRuns }), time ? time + 60_000 : undefined);
}

/** Text made of the pieces that mean something to a parser, which random characters rarely are. */
export function textOf(pieces: string[], maxLength = 12) {
  return fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' });
}
