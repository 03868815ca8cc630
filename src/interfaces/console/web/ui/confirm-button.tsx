import { Trash2 } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { Button, type ButtonProps } from './button';
import { Dialog } from './dialog';
import { DialogButton } from './dialog-button';

interface ConfirmProps extends Pick<ButtonProps, 'icon' | 'variant' | 'busy'> {
  label: string;
  question: string;
  /** Set where confirming takes nothing away, so that it does not look dangerous. */
  isHarmless?: boolean;
  onConfirm: () => void;
  /** What will happen. */
  children: ComponentChildren;
}

/** A button for what cannot be undone. */
export function ConfirmButton({
  question,
  isHarmless,
  onConfirm,
  children,
  ...button
}: ConfirmProps) {
  const dialog = (close: () => void) => {
    const confirm = () => {
      close();
      onConfirm();
    };
    return (
      <Dialog title={question} onClose={close}>
        <p class="muted">{children}</p>
        <div class="row end">
          <Button onClick={close}>Cancel</Button>
          <Button variant={isHarmless ? 'primary' : 'danger'} onClick={confirm}>
            {button.label}
          </Button>
        </div>
      </Dialog>
    );
  };
  return <DialogButton {...button}>{dialog}</DialogButton>;
}

type DeleteProps = Pick<ConfirmProps, 'busy' | 'onConfirm' | 'children'> & { name: string };

export function DeleteButton({ name, ...props }: DeleteProps) {
  const question = `Delete ${name}?`;
  return (
    <ConfirmButton variant="quiet" icon={Trash2} label="Delete" question={question} {...props} />
  );
}
