import { Button } from './button';
import { Notice } from './notice';

interface ConflictProps {
  noun: string;
  isDeleted?: boolean;
  onReload: () => void;
}

export function ConflictNotice({ noun, isDeleted, onReload }: ConflictProps) {
  const label = isDeleted ? `Continue as a new ${noun}` : 'Load their version';
  return (
    <Notice
      tone="danger"
      title={`Someone ${isDeleted ? 'deleted' : 'changed'} this ${noun} while you were editing`}
      actions={<Button onClick={onReload}>{label}</Button>}
    >
      Nothing was saved. The fields that you changed stay as you typed them.
    </Notice>
  );
}
