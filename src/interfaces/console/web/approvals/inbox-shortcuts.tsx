import { useLayoutEffect } from 'preact/hooks';

/** A letter this soon after other typing is no shortcut, since a card may close while someone types a reason. */
const TYPING_PAUSE = 1000;

const FIELDS = 'dialog, textarea, select, input:not([type=checkbox])';

const find = (selector: string, within: ParentNode | null = document) =>
  within?.querySelector<HTMLElement>(selector);

/** Moves the focus to the nearest card that is still open. */
function step(from: Element | null, direction: 1 | -1): void {
  const cards = [...document.querySelectorAll<HTMLElement>('article.approval')];
  if (direction < 0) cards.reverse();
  const next = cards
    .slice(cards.findIndex((card) => card === from) + 1)
    .find((card) => !find('.closed-note', card));
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'start' });
}

/** No single key decides: A and R only go to their button. */
const ACTIONS = new Map<string, (card: Element | null) => void>([
  ['j', (card) => step(card, 1)],
  ['k', (card) => step(card, -1)],
  ['a', (card) => find('[data-shortcut=a] button', card)?.focus()],
  ['r', (card) => find('[data-shortcut=r] button', card)?.focus()],
  ['x', (card) => find('[type=checkbox]', card)?.click()],
  ['/', () => find('main [type=search]')?.focus()],
]);

/** Listens for the inbox's keys, and lists them. */
export function InboxShortcuts() {
  useLayoutEffect(() => {
    let typedAt = -Infinity;
    const onKey = (event: KeyboardEvent) => {
      const { key, timeStamp, ctrlKey, metaKey, altKey } = event;
      if (key === 'Tab' || key === 'Escape') typedAt = -Infinity;
      if (key?.length !== 1 || ctrlKey || metaKey || altKey) return;
      const target = event.target as Element;
      const action = ACTIONS.get(key.toLowerCase());
      if (!action || target.closest(FIELDS) || timeStamp - typedAt < TYPING_PAUSE) {
        // A space on a button presses it, and is no typing.
        if (key !== ' ' || !target.matches('button, [type=checkbox]')) typedAt = timeStamp;
        return;
      }
      event.preventDefault();
      action(target.closest('article.approval'));
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <p class="muted small shortcuts">
      <kbd>J</kbd> <kbd>K</kbd> next and previous · <kbd>A</kbd> <kbd>Enter</kbd> approve ·{' '}
      <kbd>R</kbd> <kbd>Enter</kbd> reject · <kbd>X</kbd> select · <kbd>/</kbd> filter
    </p>
  );
}
