import type { ComponentChildren } from 'preact';
import { Button } from '../ui/button';
import { DecidingButton } from '../ui/deciding-button';
import { Dialog } from '../ui/dialog';
import { formatCount, plural } from '../ui/format';
import { Notice } from '../ui/notice';

const MAX_AT_ONCE = 100;

interface ReviewDialogProps<Item> {
  /** Such as "Approve". */
  verb: string;
  noun: string;
  items: Item[];
  /** What else to know before confirming. */
  note?: string;
  /** False for an item that is too long to be drawn in full. */
  fits: (item: Item) => boolean;
  onConfirm: (shown: Item[]) => void;
  onClose: () => void;
  children: (item: Item) => ComponentChildren;
}

/** Decides several things at once, and only those that it has drawn in full above its button. */
export function ReviewDialog<Item>(props: ReviewDialogProps<Item>) {
  const { verb, noun, items, onClose } = props;
  const fitting = items.filter(props.fits);
  const shown = fitting.slice(0, MAX_AT_ONCE);
  const action = `${verb} ${plural(shown.length, noun)}`;
  const confirm = () => {
    onClose();
    props.onConfirm(shown);
  };
  return (
    <Dialog title={`${action}?`} onClose={onClose}>
      {/* It takes the dialog's first focus, which would otherwise scroll past it to a button. */}
      <ul class="review" aria-label={`The ${noun}s`} tabIndex={0}>
        {shown.map((item, index) => (
          <li key={index} class="stack tight">
            {props.children(item)}
          </li>
        ))}
      </ul>
      {props.note && <p class="muted small">{props.note}</p>}
      {fitting.length < items.length && (
        <Notice tone="warning">
          Left out, as too long to show here: {plural(items.length - fitting.length, noun)}. Decide
          each on its own card.
        </Notice>
      )}
      {shown.length < fitting.length && (
        <Notice tone="neutral">
          These are the first {MAX_AT_ONCE} of {formatCount(fitting.length)}. The rest stay as they
          are.
        </Notice>
      )}
      <div class="row end">
        <Button onClick={onClose}>Cancel</Button>
        <DecidingButton variant="primary" disabled={shown.length === 0} onClick={confirm}>
          {action}
        </DecidingButton>
      </div>
    </Dialog>
  );
}
