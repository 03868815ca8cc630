import type { ComponentChildren } from 'preact';
import { Button } from './button';
import { Dialog } from './dialog';
import { Form, FormError } from './form';

interface FormDialogProps {
  title: string;
  save: { mutate: () => void; isPending: boolean; error: Error | null };
  submitLabel?: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function FormDialog({
  title,
  save,
  submitLabel = 'Save',
  onClose,
  children,
}: FormDialogProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={() => save.mutate()} error={save.error}>
        {children}
        <FormError error={save.error} />
        <div class="row end">
          <Button onClick={onClose}>Cancel</Button>
          <Button submit variant="primary" busy={save.isPending}>
            {submitLabel}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
