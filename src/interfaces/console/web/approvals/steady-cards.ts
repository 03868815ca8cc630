import { useRef, useState } from 'preact/hooks';
import type { McpApproval } from '../../../../calls/approvals/approval';

/** Other approvers would change a card's height and buttons, so the request then gets a new card. */
const keyOf = ({ id, approvers, mayDecide }: McpApproval) =>
  JSON.stringify([id, approvers, mayDecide]);

/**
 * The cards of the inbox, in an order in which none ever moves: a new one is added at the end, and
 * one that has left `pending` keeps its place, closed, until `clearClosed`.
 */
export function useSteadyCards(pending: McpApproval[]) {
  const seen = useRef(new Map<string, McpApproval>()).current;
  const [, redraw] = useState({});
  const open = new Map(pending.toReversed().map((approval) => [keyOf(approval), approval]));
  for (const [key, approval] of open) if (!seen.has(key)) seen.set(key, approval);
  const cards = [...seen].map(([key, approval]) => ({ key, approval, isClosed: !open.has(key) }));
  const clearClosed = () => {
    for (const { key, isClosed } of cards) if (isClosed) seen.delete(key);
    redraw({});
  };
  return { cards, clearClosed };
}
