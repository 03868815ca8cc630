import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from './button';
import { Dialog } from './dialog';
import { useIsShown } from './is-shown';

export interface Confirmation {
  question: string;
  /** The button that confirms. */
  label: string;
  /** Set where confirming takes nothing away, so that it does not look dangerous. */
  isHarmless?: boolean;
  /** What will happen. */
  children: ComponentChildren;
}

export function ConfirmDialog(props: Confirmation & { onAnswer: (isConfirmed: boolean) => void }) {
  const { question, label, isHarmless, children, onAnswer } = props;
  return (
    <Dialog title={question} onClose={() => onAnswer(false)}>
      <p class="muted">{children}</p>
      <div class="row end">
        <Button onClick={() => onAnswer(false)}>Cancel</Button>
        <Button variant={isHarmless ? 'primary' : 'danger'} onClick={() => onAnswer(true)}>
          {label}
        </Button>
      </div>
    </Dialog>
  );
}

/** For an action that only sometimes has to ask first. Render `dialog`, and await `confirms`. */
export function useConfirmation() {
  const [dialog, setDialog] = useState<ComponentChildren>();
  const isShown = useIsShown();
  const confirms = (confirmation: Confirmation) =>
    new Promise<boolean>((resolve) => {
      if (!isShown.current)
        throw new Error('Nothing was saved, since the form was closed before you could confirm.');
      const answer = (isConfirmed: boolean) => {
        setDialog(undefined);
        resolve(isConfirmed);
      };
      setDialog(<ConfirmDialog {...confirmation} onAnswer={answer} />);
    });
  return { dialog, confirms };
}
