/** Items by tenant, taken from each tenant in turn. An item whose key is waiting is not added twice. */
export class FairQueue<Item> {
  private readonly tenants = new Map<string, Map<string, Item>>();

  /** Returns the item that now waits under this key. */
  add(tenantId: string, key: string, create: () => Item): Item {
    const items = this.tenants.get(tenantId) ?? new Map<string, Item>();
    const item = items.get(key) ?? create();
    this.tenants.set(tenantId, items.set(key, item));
    return item;
  }

  /** Up to `count` items. `admit` is asked before each, and may pass over a tenant for now. */
  take(count: number, admit: (tenantId: string) => boolean = () => true): Item[] {
    const taken: Item[] = [];
    // A tenant that is put back at the end comes round again in this same loop.
    for (const [tenantId, items] of this.tenants) {
      if (taken.length >= count) break;
      if (!admit(tenantId)) continue;
      const [key, item] = items.entries().next().value as [string, Item];
      taken.push(item);
      items.delete(key);
      this.tenants.delete(tenantId);
      if (items.size > 0) this.tenants.set(tenantId, items);
    }
    return taken;
  }
}
