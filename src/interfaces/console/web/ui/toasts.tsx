import { useEffect, useState } from 'preact/hooks';
import { Notice } from './notice';

const SHOWN_FOR = { success: 4000, danger: 10_000 };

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
    show = (added) => {
      setToasts((shown) => [...shown.slice(-2), added]);
      const hide = () => setToasts((shown) => shown.filter((other) => other !== added));
      setTimeout(hide, SHOWN_FOR[added.tone]);
    };
  }, []);
  return (
    <div class="toasts" aria-live="polite">
      {toasts.map((shown) => (
        <Notice key={shown} tone={shown.tone}>
          {shown.message}
        </Notice>
      ))}
    </div>
  );
}
