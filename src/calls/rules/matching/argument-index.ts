import { entryOf } from '../../../core/common/collections';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { TimeSlices } from '../../../core/common/time-slices';
import { type Condition, jsonTypeOf } from './conditions';
import { type Range, type RangeTree, rangeTree, someInRange } from './range-tree';

/** Returns true to end the search. */
type Visitor<Item> = (item: Item) => boolean;

const OBJECT = new Set(['object']);

/** The items that have a condition on one argument, or on a property inside it. */
class ArgumentNode<Item> {
  private readonly within = new Map<string, ArgumentNode<Item>>();
  private readonly byValue = new Map<unknown, Item[]>();
  private readonly ranges: Range<Item>[] = [];
  /**
   * The items, grouped by the JSON types that their conditions expect here. For a value of another
   * type, their outcome is unknown.
   */
  private readonly byTypes = new Map<string, { types: ReadonlySet<string>; items: Item[] }>();
  private tree?: RangeTree<Item>;

  add(condition: Condition, item: Item, depth = 0): void {
    const { segments, values, min, max } = condition;
    const name = segments[depth];
    const types = name === undefined ? condition.types : OBJECT;
    const key = [...types].toSorted().join();
    entryOf(this.byTypes, key, () => ({ types, items: [] })).items.push(item);

    if (name !== undefined) {
      entryOf(this.within, name, () => new ArgumentNode<Item>()).add(condition, item, depth + 1);
    } else if (values) {
      for (const value of values) entryOf(this.byValue, value, () => []).push(item);
    } else {
      this.ranges.push({ min, max, item });
    }
  }

  some(value: unknown, withDoubts: boolean, visit: Visitor<Item>): boolean {
    if (this.byValue.get(value)?.some(visit)) return true;
    if (typeof value === 'number') {
      if (someInRange((this.tree ??= rangeTree(this.ranges)), value, visit)) return true;
    } else if (this.within.size > 0 && isObject(value)) {
      for (const name in value) {
        if (this.within.get(name)?.some(value[name], withDoubts, visit)) return true;
      }
    }
    if (!withDoubts) return false;
    const type = jsonTypeOf(value);
    for (const { types, items } of this.byTypes.values()) {
      if (!types.has(type) && items.some(visit)) return true;
    }
    return false;
  }
}

/** An item, with those of its conditions by which it has not been indexed yet. */
type ItemWithConditions<Item> = [item: Item, conditions: readonly Condition[]];

/**
 * Finds, among many items with conditions, the few that some arguments may match. Items that share
 * a condition are kept under it together, in a nested index of their other conditions. So the time
 * of a search depends on the arguments, and not on the number of items.
 */
export class ArgumentIndex<Item> {
  private readonly plain: Item[] = [];
  private root?: ArgumentNode<ArgumentIndex<Item>>;

  static async of<Item>(
    items: readonly ItemWithConditions<Item>[],
    slices: TimeSlices,
  ): Promise<ArgumentIndex<Item>> {
    const index = new ArgumentIndex<Item>();
    const groups = new Map<string, { condition: Condition; members: ItemWithConditions<Item>[] }>();
    const order = await indexingOrder(items, slices);
    await slices.each(items, ([item, conditions]) => {
      const [condition, ...rest] = items.length > 1 ? conditions.toSorted(order) : [];
      if (!condition) return index.plain.push(item);
      const group = entryOf(groups, condition.key, () => ({ condition, members: [] }));
      return group.members.push([item, rest]);
    });
    await slices.each(groups.values(), async ({ condition, members }) => {
      (index.root ??= new ArgumentNode()).add(condition, await ArgumentIndex.of(members, slices));
    });
    return index;
  }

  /**
   * Visits, until `visit` returns true, every item that matches and, `withDoubts`, every one that
   * is in doubt. It may visit others too, so `visit` has to test the conditions.
   */
  some(args: JsonObject, withDoubts: boolean, visit: Visitor<Item>): boolean {
    if (this.plain.some(visit)) return true;
    return (
      this.root?.some(args, withDoubts, (group) => group.some(args, withDoubts, visit)) ?? false
    );
  }
}

/** Sorts conditions so that the narrowest come first, and among those the ones that most items share. */
async function indexingOrder(items: readonly ItemWithConditions<unknown>[], slices: TimeSlices) {
  const sharers = new Map<string, number>();
  const shared = ({ key }: Condition) => sharers.get(key) ?? 0;
  await slices.each(items, ([, conditions]) => {
    for (const condition of conditions) sharers.set(condition.key, shared(condition) + 1);
  });
  const breadth = ({ values }: Condition) => (values ? Number(values.size > 1) : 2);
  return (a: Condition, b: Condition) => breadth(a) - breadth(b) || shared(b) - shared(a);
}
