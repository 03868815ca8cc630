import { X } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from './button';

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser traps focus, and gives it back on closing. */
export function Dialog({ title, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  // The event also comes after an unmount, when it would close the dialog that replaced this one.
  const closed = () => ref.current && onClose();
  // Escape is too easily pressed to be allowed to discard typing. Cancel and Close still do.
  const hasTyping = useRef(false);
  const keepTyping = (event: KeyboardEvent) => {
    if (event.key === 'Escape' && hasTyping.current) event.preventDefault();
  };
  return (
    <dialog
      ref={ref}
      class="card"
      aria-labelledby={id}
      onClose={closed}
      onInput={() => (hasTyping.current = true)}
      onKeyDown={keepTyping}
    >
      <div class="card-body stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
      <IconButton icon={X} label="Close" onClick={onClose} />
    </dialog>
  );
}
