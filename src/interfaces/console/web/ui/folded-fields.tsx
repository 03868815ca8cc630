import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Bound } from './form';

interface FoldedFieldsProps {
  label: string;
  /** The fields inside, each a text or a list. */
  fields: Pick<Bound<{ length: number }>, 'value' | 'error'>[];
  children: ComponentChildren;
}

/** Fields that few need. They start open if one has a value, and open when one has an error. */
export function FoldedFields({ label, fields, children }: FoldedFieldsProps) {
  const [isOpen, setOpen] = useState(fields.some(({ value }) => value.length > 0));
  return (
    <details
      class="disclosure"
      open={isOpen || fields.some(({ error }) => error)}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>{label}</summary>
      {children}
    </details>
  );
}
