import type { ComponentChildren } from 'preact';
import { Button } from './button';
import { Copyable } from './copyable';
import { Dialog } from './dialog';

interface SecretDialogProps {
  title: string;
  secret: string;
  onClose: () => void;
  /** What to do with it. */
  children: ComponentChildren;
}

export function SecretDialog({ title, secret, onClose, children }: SecretDialogProps) {
  return (
    <Dialog title={title} isShownOnce onClose={onClose}>
      <p class="muted">Copy it now, since it is not shown again.</p>
      <Copyable text={secret} label="secret" />
      {children}
      <div class="row end">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
