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
const WIDE_CHARACTER = /[\u0100-\uffff]/;

/**
 * About how much of the heap a parsed JSON value takes while it is kept. It is safe at any depth.
 * Pass the same `layouts` for all the items of a list to get a closer, slower count, in which
 * objects with the same keys share them.
 */
export function heldSize(value: unknown, layouts?: Set<string>): number {
  const left: object[] = [];
  const visit = (item: unknown) => {
    if (typeof item === 'string') return STRING + item.length * (WIDE_CHARACTER.test(item) ? 2 : 1);
    if (typeof item !== 'object' || item === null) return typeof item === 'number' ? NUMBER : 0;
    left.push(item);
    return OBJECT_OR_LIST;
  };
  let size = visit(value);
  for (let next; (next = left.pop());) {
    if (Array.isArray(next)) {
      for (const item of next) size += SLOT + visit(item);
      continue;
    }
    const isShared = layouts !== undefined && isKnownLayout(Object.keys(next), layouts);
    for (const key in next) {
      size += isShared ? 2 * SLOT : NEW_PROPERTY + 2 * key.length;
      size += visit((next as Record<string, unknown>)[key]);
    }
  }
  return size;
}

function isKnownLayout(keys: string[], layouts: Set<string>): boolean {
  // Keys that are numbers come first, and each object keeps a table of its own for them.
  if (keys.length === 0 || keys.length > MAX_SHARED_KEYS || /^\d/.test(keys[0]!)) return false;
  const layout = keys.join('\0');
  if (layouts.has(layout)) return true;
  if (layouts.size < MAX_LAYOUTS) layouts.add(layout);
  return false;
}
