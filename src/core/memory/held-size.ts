// What each part of a parsed value takes of the heap, in bytes, rounded up from what V8 takes.
const OBJECT_OR_LIST = 56;
const SLOT = 8;
const NUMBER = 16;
const STRING = 24;
/** A property of an object whose keys, in this order, V8 has not yet described. */
const NEW_PROPERTY = 96;

/** V8 stops sharing descriptions when there are very many, or when an object has very many keys. */
const MAX_LAYOUTS = 500;
const MAX_SHARED_KEYS = 64;
const MAX_RECURSION = 256;
const WIDE_CHARACTER = /[\u0100-\uffff]/;

/**
 * About how much of the heap a parsed JSON value takes while it is kept. It is safe at any depth.
 * Pass the same `layouts` for all the items of a list to get a closer, slower count, in which
 * objects with the same keys share them.
 */
export function heldSize(value: unknown, layouts?: Set<string>): number {
  // Recursion allocates nothing, which shows on millions of values. Only what could overflow the
  // stack is put off.
  const putOff = [value];
  const sizeOf = (item: unknown, depth: number): number => {
    if (typeof item === 'string') return STRING + item.length * (WIDE_CHARACTER.test(item) ? 2 : 1);
    if (typeof item !== 'object' || item === null) return typeof item === 'number' ? NUMBER : 0;
    if (depth > MAX_RECURSION) {
      putOff.push(item);
      return 0;
    }
    let size = OBJECT_OR_LIST;
    if (Array.isArray(item)) {
      for (let at = 0; at < item.length; at++) size += SLOT + sizeOf(item[at], depth + 1);
      return size;
    }
    const isShared = layouts !== undefined && isKnownLayout(Object.keys(item), layouts);
    for (const key in item) {
      size += isShared ? 2 * SLOT : NEW_PROPERTY + 2 * key.length;
      size += sizeOf((item as Record<string, unknown>)[key], depth + 1);
    }
    return size;
  };
  let total = 0;
  while (putOff.length > 0) total += sizeOf(putOff.pop(), 0);
  return total;
}

function isKnownLayout(keys: string[], layouts: Set<string>): boolean {
  // Keys that are numbers come first, and each object keeps a table of its own for them.
  if (keys.length === 0 || keys.length > MAX_SHARED_KEYS || /^\d/.test(keys[0]!)) return false;
  const layout = keys.join('\0');
  if (layouts.has(layout)) return true;
  if (layouts.size < MAX_LAYOUTS) layouts.add(layout);
  return false;
}
