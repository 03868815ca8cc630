import { useEffect, useState } from 'preact/hooks';
import { NOTICE_TIME } from './deciding-button';
import { Notice } from './notice';

const SHOWN_FOR = { success: 4000, info: 10_000, danger: 10_000 };
const MAX_SHOWN = 3;

interface Toast {
  message: string;
  tone: keyof typeof SHOWN_FOR;
}

let show: ((toast: Toast) => void) | undefined;

export function toast(message: string, tone: Toast['tone'] = 'success'): void {
  show?.({ message, tone });
}

export function Toasts() {
  const [toasts, setToasts] = useState<Toast[]>([]);
  useEffect(() => {
    show = (added) => setToasts((shown) => [...shown, added]);
  }, []);
  return (
    <div class="toasts" aria-live="polite">
      {toasts.map((shown, index) => (
        <ShownToast
          key={shown}
          {...shown}
          isCrowdedOut={index < toasts.length - MAX_SHOWN}
          onGone={() => setToasts((all) => all.filter((other) => other !== shown))}
        />
      ))}
    </div>
  );
}

/** A toast catches every tap on it, and for a moment after it has faded, so none reaches a button beneath. */
function ShownToast(props: Toast & { isCrowdedOut: boolean; onGone: () => void }) {
  const [isOver, setOver] = useState(false);
  const hasFaded = isOver || props.isCrowdedOut;
  useEffect(() => {
    const timer = hasFaded
      ? setTimeout(props.onGone, NOTICE_TIME)
      : setTimeout(() => setOver(true), SHOWN_FOR[props.tone]);
    return () => clearTimeout(timer);
  }, [hasFaded]);
  return (
    <div class={hasFaded ? 'faded' : ''}>
      <Notice tone={props.tone}>{props.message}</Notice>
    </div>
  );
}
