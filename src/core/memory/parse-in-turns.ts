import { JoinedJson, piecesOf } from '../common/json/json-pieces';
import { HEAVY_SIZE } from './heavy-work';
import type { TenantMemory } from './memory-budget';
import { SizeCount, textSize } from './parsed-size';

/** Making this much of objects and lists holds the event loop for about 50 ms. */
const MOST_AT_ONCE = 32 * 2 ** 20;
const PIECE_LENGTH = 256 * 1024;
/** Counting this many characters takes a few milliseconds. */
export const COUNTED_AT_ONCE = 512 * 1024;

/** The `parsedSize` of a long text, with other tenants' work between its parts. */
export async function sizeInTurns(
  json: string,
  memory: TenantMemory,
  isWanted: () => boolean,
): Promise<number> {
  const count = new SizeCount(json);
  while (isWanted() && count.advance(COUNTED_AT_ONCE)) await memory.turn(HEAVY_SIZE);
  return count.size;
}

/** Whether a text of this parsed size has too many values to parse in one step. Long strings are quick. */
export function hasManyValues(json: string, size: number): boolean {
  return size - textSize(json.length) > MOST_AT_ONCE;
}

/**
 * Parses as `parseExactJson` does, and lets other tenants go between the pieces. It stops early once
 * the value is no longer wanted, since its memory is then no longer counted.
 */
export async function parseInTurns(
  json: string,
  memory: TenantMemory,
  isWanted: () => boolean,
): Promise<unknown> {
  const joined = new JoinedJson();
  for (const piece of piecesOf(json, PIECE_LENGTH)) {
    if (!isWanted()) return undefined;
    joined.add(piece);
    await memory.turn(HEAVY_SIZE);
  }
  return joined.value;
}
