import { Button } from './button';
import { Notice } from './notice';

export function ConflictNotice({ noun, onReload }: { noun: string; onReload: () => void }) {
  return (
    <Notice
      tone="danger"
      title={`Someone changed this ${noun} while you were editing`}
      actions={<Button onClick={onReload}>Load their version</Button>}
    >
      Nothing was saved.
    </Notice>
  );
}
