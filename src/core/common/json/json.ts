import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { isExactNumber } from './exact-number';

export type JsonObject = Record<string, unknown>;

/** An object or a list. An exact number is neither, though JavaScript takes it for an object. */
export function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !isExactNumber(value);
}

export function isObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

/** JSON with its keys in order, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return stringify(value) ?? '';
}

export function textHash(text: string): string {
  return hash('sha256', text, 'base64url');
}

/** A hash of a JSON value that ignores the order of keys. */
export function contentHash(value: unknown): string {
  return textHash(canonicalJson(value));
}

/** Stops descending at the limit, so it is safe on any input, cycles included. */
export function isDeeperThan(value: unknown, limit: number): boolean {
  if (!isContainer(value)) return false;
  if (limit === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isDeeperThan(item, limit - 1));
  // Unlike Object.values, this allocates nothing, which shows on a result of megabytes.
  for (const key in value) {
    const item = (value as JsonObject)[key];
    if (typeof item === 'object' && isDeeperThan(item, limit - 1)) return true;
  }
  return false;
}

/** A deep copy of plain data. It shares the strings, which `structuredClone` takes long to copy. */
export function copyJson<Value>(value: Value): Value {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(copyJson) as Value;
  const copy = { ...value } as JsonObject;
  for (const key in copy) if (isContainer(copy[key])) copy[key] = copyJson(copy[key]);
  return copy as Value;
}

/** For values that many tenants share, so that none can change what another sees. */
export function deepFreeze<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}
