import { useLayoutEffect, useRef } from 'preact/hooks';
import { StateBadge } from '../ui/badge';
import { Button } from '../ui/button';
import { FieldNote } from '../ui/fields';
import type { Bound } from '../ui/form';
import { BLANK_KEY, type TypedKey } from './entered-keys';
import { KeyField } from './key-field';

interface StoredKeyProps extends Bound<TypedKey | null> {
  label: string;
  header?: string;
  /** Why the stored key cannot be kept, if it cannot. */
  outdated?: string;
  onRemove?: () => void;
}

/** A key that was entered before. Its value is null for as long as the stored one is kept. */
export function StoredKeyField({ value, outdated, onRemove, ...field }: StoredKeyProps) {
  const { label, error, onChange } = field;
  const group = useRef<HTMLDivElement>(null);
  const wasSwitched = useRef(false);
  const switchTo = (next: TypedKey | null) => {
    wasSwitched.current = true;
    onChange(next);
  };
  // The button that was pressed is gone, and the focus would go with it.
  useLayoutEffect(() => {
    if (wasSwitched.current) group.current?.querySelector<HTMLElement>('input, button')?.focus();
    wasSwitched.current = false;
  });
  const remove = onRemove && (
    <Button variant="quiet" onClick={onRemove}>
      Remove
    </Button>
  );
  return (
    <div ref={group} class="key stack tight" role="group" aria-label={`Stored: ${label}`}>
      {value === null && !outdated ? (
        <>
          <div class="row between">
            <div class="row">
              <span class="name">{label}</span>
              <StateBadge look={['Entered', 'success']} />
            </div>
            <div class="row">
              <Button onClick={() => switchTo(BLANK_KEY)}>Replace</Button>
              {remove}
            </div>
          </div>
          <FieldNote error={error} />
        </>
      ) : (
        <>
          <KeyField {...field} required hint={outdated} value={value ?? BLANK_KEY} />
          <div class="row end">
            {!outdated && <Button onClick={() => switchTo(null)}>Keep the stored one</Button>}
            {remove}
          </div>
        </>
      )}
    </div>
  );
}
