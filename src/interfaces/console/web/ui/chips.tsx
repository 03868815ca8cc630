import { Badge } from './badge';

const MAX_SHOWN = 24;

export function Chips({ items }: { items: string[] }) {
  return (
    <span class="row">
      {items.slice(0, MAX_SHOWN).map((item) => (
        <Badge key={item}>{item}</Badge>
      ))}
      {items.length > MAX_SHOWN && (
        <span class="muted small">and {items.length - MAX_SHOWN} more</span>
      )}
    </span>
  );
}
