import { Trash2 } from 'lucide-preact';
import type { ButtonProps } from './button';
import { type Confirmation, ConfirmDialog } from './confirm-dialog';
import { DialogButton } from './dialog-button';

interface ConfirmProps extends Confirmation, Pick<ButtonProps, 'icon' | 'variant' | 'busy'> {
  onConfirm: () => void;
}

/** A button for what cannot be undone. */
export function ConfirmButton({ icon, variant, busy, onConfirm, ...confirmation }: ConfirmProps) {
  const dialog = (close: () => void) => {
    const answer = (isConfirmed: boolean) => {
      close();
      if (isConfirmed) onConfirm();
    };
    return <ConfirmDialog {...confirmation} onAnswer={answer} />;
  };
  return (
    <DialogButton label={confirmation.label} {...{ icon, variant, busy }}>
      {dialog}
    </DialogButton>
  );
}

type DeleteProps = Pick<ConfirmProps, 'busy' | 'onConfirm' | 'children'> & { name: string };

export function DeleteButton({ name, ...props }: DeleteProps) {
  const question = `Delete ${name}?`;
  return (
    <ConfirmButton variant="quiet" icon={Trash2} label="Delete" question={question} {...props} />
  );
}
