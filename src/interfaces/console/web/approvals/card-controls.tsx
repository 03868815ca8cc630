import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface CardControlsProps {
  /** What became of a closed card. */
  outcome?: ComponentChildren;
  children: ComponentChildren;
}

/** A closed card hides its controls but keeps their room, so that the cards below stay where they are. */
export function CardControls({ outcome, children }: CardControlsProps) {
  return (
    <footer class={`card-controls ${outcome ? 'closed' : ''}`}>
      <div class="stack">{children}</div>
      {outcome && <Outcome>{outcome}</Outcome>}
    </footer>
  );
}

/** Takes the focus from the hidden controls. If it moved to the next card's button, a second Enter would decide that card. */
function Outcome({ children }: { children: ComponentChildren }) {
  const note = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => {
    if (note.current?.closest('article')?.contains(document.activeElement))
      note.current.focus({ preventScroll: true });
  }, []);
  return (
    <p ref={note} class="closed-note muted small" role="status" tabIndex={-1}>
      {children}
    </p>
  );
}
