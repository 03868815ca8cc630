import { X } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from './button';

interface DialogProps {
  title: string;
  /** Set if it shows what cannot be shown again, which Escape must then not close. */
  isShownOnce?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser traps focus, and gives it back on closing. */
export function Dialog({ title, isShownOnce = false, onClose, children }: DialogProps) {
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
  const hasWork = useRef(isShownOnce);
  useLayoutEffect(() => {
    // On the document, since the focus leaves the dialog when the control that had it is removed.
    const keepWork = (event: KeyboardEvent) => {
      const focused = document.activeElement?.closest('dialog') ?? ref.current;
      if (event.key === 'Escape' && hasWork.current && focused === ref.current)
        event.preventDefault();
    };
    document.addEventListener('keydown', keepWork);
    return () => document.removeEventListener('keydown', keepWork);
  }, []);
  return (
    <dialog
      ref={ref}
      class="card"
      aria-labelledby={id}
      onClose={closed}
      onInput={() => (hasWork.current = true)}
    >
      <div class="card-body stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
      <IconButton icon={X} label="Close" onClick={onClose} />
    </dialog>
  );
}
