/** Values by key, each for as long as something else keeps it in memory. */
export class WeakValues<Value extends object> {
  private readonly values = new Map<string, WeakRef<Value>>();
  private readonly collected = new FinalizationRegistry<string>((key) => {
    if (!this.get(key)) this.values.delete(key);
  });

  get(key: string): Value | undefined {
    return this.values.get(key)?.deref();
  }

  set(key: string, value: Value): void {
    this.values.set(key, new WeakRef(value));
    this.collected.register(value, key);
  }
}
