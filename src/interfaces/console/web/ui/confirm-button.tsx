import { Trash2 } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button, type ButtonProps } from './button';
import { Dialog } from './dialog';

interface ConfirmProps extends Pick<ButtonProps, 'icon' | 'variant' | 'busy'> {
  label: string;
  question: string;
  onConfirm: () => void;
  /** What will happen. */
  children: ComponentChildren;
}

/** A button for what cannot be undone. */
export function ConfirmButton({ label, question, onConfirm, children, ...button }: ConfirmProps) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  const confirm = () => {
    close();
    onConfirm();
  };
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && (
        <Dialog title={question} onClose={close}>
          <p class="muted">{children}</p>
          <div class="row end">
            <Button onClick={close}>Cancel</Button>
            <Button variant="danger" onClick={confirm}>
              {label}
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

type DeleteProps = Pick<ConfirmProps, 'busy' | 'onConfirm' | 'children'> & { name: string };

export function DeleteButton({ name, ...props }: DeleteProps) {
  const question = `Delete ${name}?`;
  return (
    <ConfirmButton variant="quiet" icon={Trash2} label="Delete" question={question} {...props} />
  );
}
