export interface Range<Item> {
  min: number;
  max: number;
  item: Item;
}

/** A balanced interval tree: ordered by `min`, each node knowing the highest `max` below it. */
export interface RangeTree<Item> extends Range<Item> {
  highest: number;
  left?: RangeTree<Item>;
  right?: RangeTree<Item>;
}

export function rangeTree<Item>(ranges: readonly Range<Item>[]): RangeTree<Item> | undefined {
  const sorted = ranges.toSorted((a, b) => (a.min < b.min ? -1 : Number(a.min > b.min)));
  const build = (from: number, to: number): RangeTree<Item> | undefined => {
    const middle = (from + to) >> 1;
    const range = from < to && sorted[middle];
    if (!range) return undefined;
    const [left, right] = [build(from, middle), build(middle + 1, to)];
    const highest = Math.max(range.max, left?.highest ?? -Infinity, right?.highest ?? -Infinity);
    return { ...range, highest, left, right };
  };
  return build(0, sorted.length);
}

/** Visits the items whose range holds `value`, until `visit` returns true. */
export function someInRange<Item>(
  tree: RangeTree<Item> | undefined,
  value: number,
  visit: (item: Item) => boolean,
): boolean {
  if (!tree || value > tree.highest) return false;
  if (someInRange(tree.left, value, visit)) return true;
  if (value < tree.min) return false;
  return (value <= tree.max && visit(tree.item)) || someInRange(tree.right, value, visit);
}
