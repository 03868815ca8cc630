import type { ComponentChildren } from 'preact';
import { Button } from '../ui/button';

interface SaveActionsProps {
  cancelHref: string;
  isSaving: boolean;
  /** A button on the other side. */
  aside?: ComponentChildren;
  /** The outcome of the last save or test. */
  children: ComponentChildren;
}

/** The foot of a server's form, which stays in view. */
export function SaveActions({ cancelHref, isSaving, aside, children }: SaveActionsProps) {
  return (
    <div class="form-actions stack tight">
      {children}
      <div class={`row ${aside ? 'between' : 'end'}`}>
        {aside}
        <div class="row">
          <Button variant="quiet" href={cancelHref}>
            Cancel
          </Button>
          <Button submit variant="primary" busy={isSaving}>
            Save
          </Button>
        </div>
      </div>
    </div>
  );
}
