import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

/** Draws its content only while it is open. */
export function Disclosure({ label, children }: { label: string; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="disclosure" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && children}
    </details>
  );
}
