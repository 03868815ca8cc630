/**
 * A map for what is added and removed with each request. A plain `Map` leaves its outgrown tables
 * behind in the old generation, and they keep every request alive until a full collection. Here
 * they hold only an emptied box.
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
