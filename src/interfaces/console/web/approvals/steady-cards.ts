import { useRef, useState } from 'preact/hooks';

export interface SteadyCard<Item> {
  key: number;
  /** As it was first shown. */
  item: Item;
  isClosed: boolean;
}

let lastKey = 0;

/**
 * Cards of which none ever moves or changes: a new one is added at the end, and one whose item is no
 * longer among `items` keeps its place, closed for good, until `clearClosed`.
 */
export function useSteadyCards<Item>(items: Item[], idOf: (item: Item) => string) {
  const cards = useRef<SteadyCard<Item>[]>([]);
  const [, redraw] = useState({});
  const unseen = new Map(items.map((item) => [idOf(item), item]));
  for (const card of cards.current) card.isClosed ||= !unseen.delete(idOf(card.item));
  for (const item of unseen.values()) cards.current.push({ key: ++lastKey, item, isClosed: false });
  const clearClosed = () => {
    cards.current = cards.current.filter(({ isClosed }) => !isClosed);
    redraw({});
  };
  return { cards: cards.current, clearClosed };
}
