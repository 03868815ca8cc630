import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, type ButtonProps } from './button';

/** Longer than it takes a person to notice a change and hold back a click. */
export const NOTICE_TIME = 600;

const watchers = new Set<() => void>();
const checkAll = () => watchers.forEach((check) => check());
const pageChanges = new MutationObserver(checkAll);

/** Calls `check` after each change to the page, and before the next click can arrive. */
function watchPage(check: () => void): () => void {
  if (watchers.size === 0)
    pageChanges.observe(document.body, { subtree: true, childList: true, characterData: true });
  watchers.add(check);
  return () => {
    watchers.delete(check);
    if (watchers.size === 0) pageChanges.disconnect();
  };
}

/** Where an element lies in the layout, which scrolling does not change. */
function placeOf(element: HTMLElement | null): [left: number, top: number] {
  if (!element) return [0, 0];
  const [left, top] = placeOf(element.offsetParent as HTMLElement | null);
  return [left + element.offsetLeft, top + element.offsetTop];
}

/**
 * A button that approves, rejects, accepts or answers. For a moment after it appears or is moved it
 * is dimmed and does nothing, since a click in that moment was aimed at what was there before.
 * Give it a new `key` whenever it would decide something else.
 */
export function DecidingButton({ shortcut, ...props }: ButtonProps & { shortcut?: string }) {
  const frame = useRef<HTMLSpanElement>(null);
  const [isSettling, setSettling] = useState(true);
  useLayoutEffect(() => {
    let place: string | undefined;
    let timer: ReturnType<typeof setTimeout>;
    const check = () => {
      // A dialog that closes uncovers it, perhaps right where the dialog's own button was.
      const now = [placeOf(frame.current), document.querySelectorAll('dialog').length].join();
      if (now === place) return;
      place = now;
      setSettling(true);
      clearTimeout(timer);
      timer = setTimeout(() => setSettling(false), NOTICE_TIME);
    };
    check();
    const stopWatching = watchPage(check);
    addEventListener('resize', check);
    addEventListener('toggle', check, true);
    return () => {
      stopWatching();
      removeEventListener('resize', check);
      removeEventListener('toggle', check, true);
      clearTimeout(timer);
    };
  }, []);
  return (
    <span ref={frame} class={`deciding ${isSettling ? 'settling' : ''}`} data-shortcut={shortcut}>
      <Button {...props} paused={isSettling} />
    </span>
  );
}
