import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ConfirmDialog } from '../ui/confirm-dialog';

type Answer = (isLeaving: boolean) => void;

/** The forms on screen that hold typing which leaving the page would discard. */
const unsaved = new Set<object>();
let showQuestion: ((question?: { answer: Answer }) => void) | undefined;

addEventListener('beforeunload', (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

/** While `isUnsaved`, leaving the page asks first. Call the result after a save, to leave unasked. */
export function useUnsavedWork(isUnsaved: boolean): () => void {
  const form = useRef(null);
  const release = () => void unsaved.delete(form);
  useLayoutEffect(() => {
    if (isUnsaved) unsaved.add(form);
    return release;
  }, [isUnsaved]);
  return release;
}

/** Answers at once if nothing would be lost. It replaces a question that is still open. */
export function askToLeave(onAnswer: Answer): void {
  const answer = (isLeaving: boolean) => {
    withdrawQuestion();
    if (isLeaving) unsaved.clear();
    onAnswer(isLeaving);
  };
  if (unsaved.size > 0 && showQuestion) showQuestion({ answer });
  else answer(true);
}

export function withdrawQuestion(): void {
  showQuestion?.(undefined);
}

export function LeaveQuestion() {
  const [question, setQuestion] = useState<{ answer: Answer }>();
  useEffect(() => {
    showQuestion = setQuestion;
    return () => (showQuestion = undefined);
  }, []);
  if (!question) return null;
  return (
    <ConfirmDialog question="Leave this page?" label="Discard and leave" onAnswer={question.answer}>
      What you have entered here will be lost.
    </ConfirmDialog>
  );
}
