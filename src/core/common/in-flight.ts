/**
 * A map for entries that come and go with each request. When a plain `Map` is resized, V8 leaves its
 * old table in the old generation, where it keeps finished requests alive until a full collection.
 * So each value is kept in a box that `delete` empties, and an old table holds only empty boxes.
 */
export class InFlight<Key, Value> {
  private readonly boxes = new Map<Key, { value: Value | undefined }>();

  get size(): number {
    return this.boxes.size;
  }

  get(key: Key): Value | undefined {
    return this.boxes.get(key)?.value;
  }

  values(): Value[] {
    return [...this.boxes.values()].map(({ value }) => value as Value);
  }

  set(key: Key, value: Value): void {
    this.delete(key);
    this.boxes.set(key, { value });
  }

  delete(key: Key): void {
    const box = this.boxes.get(key);
    if (box) box.value = undefined;
    this.boxes.delete(key);
  }
}
