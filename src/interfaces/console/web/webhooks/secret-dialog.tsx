import { Button } from '../ui/button';
import { Copyable } from '../ui/copyable';
import { Dialog } from '../ui/dialog';

export function SecretDialog(props: { name: string; secret: string; onClose: () => void }) {
  const { name, secret, onClose } = props;
  return (
    <Dialog title={`The signing secret of ${name}`} onClose={onClose}>
      <p class="muted">
        Copy it now, since it is not shown again. Your receiver needs it to verify requests, with
        any Standard Webhooks library.
      </p>
      <Copyable text={secret} label="secret" />
      <div class="row end">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
