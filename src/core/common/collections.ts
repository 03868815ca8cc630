/** A `Map`, a `WeakMap` or a cache. */
interface Store<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: NoInfer<Value>): unknown;
}

/** The value under a key, which is made and stored first if there is none. */
export function entryOf<Key, Value>(
  map: Store<Key, Value>,
  key: Key,
  create: () => NoInfer<Value>,
) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

const NONE: ReadonlySet<never> = new Set();

/** Sets by key, such as each tenant's open streams. A key leaves with its last item. */
export class Groups<Item> {
  private readonly groups = new Map<string, Set<Item>>();

  of(key: string): ReadonlySet<Item> {
    return this.groups.get(key) ?? NONE;
  }

  keys(): string[] {
    return [...this.groups.keys()];
  }

  all(): Item[] {
    return [...this.groups.values()].flatMap((group) => [...group]);
  }

  add(key: string, item: Item): void {
    entryOf(this.groups, key, () => new Set()).add(item);
  }

  delete(key: string, item: Item): void {
    const group = this.groups.get(key);
    if (group?.delete(item) && group.size === 0) this.groups.delete(key);
  }
}

/**
 * Drops undefined fields, so that merging the result cannot overwrite a value from another source.
 */
export function given<Fields extends object>(fields: Fields): Partial<Fields> {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as Partial<Fields>;
}
