import { Button } from '../ui/button';
import { Notice } from '../ui/notice';

export function DidYouMean({
  names,
  onChoose,
}: {
  names: string[];
  onChoose: (name: string) => void;
}) {
  if (names.length === 0) return null;
  return (
    <Notice tone="info" title="Did you mean one of these?">
      <div class="row near-names">
        {names.map((name) => (
          <Button key={name} onClick={() => onChoose(name)}>
            {name}
          </Button>
        ))}
      </div>
    </Notice>
  );
}
