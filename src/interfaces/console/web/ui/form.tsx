import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { FieldProblem } from '../../../../core/common/errors';
import { problemOf, refusal } from '../api/client';
import { sentence } from './format';
import { ErrorNotice } from './notice';

export interface Bound<Value> {
  value: Value;
  onChange: (value: Value) => void;
  error?: string;
}

export type Bind<Values> = <Name extends keyof Values & string>(name: Name) => Bound<Values[Name]>;

/** The problems with a field or with a part of it, as one text. */
export function errorFor(name: string, problems: FieldProblem[] = []): string | undefined {
  const messages = problems.flatMap(({ field, message }) => {
    if (field === name) return [sentence(message)];
    const isPart = field.startsWith(`${name}.`) || field.startsWith(`${name}[`);
    return isPart ? [`${field.slice(name.length).replace(/^\./, '')} ${message}.`] : [];
  });
  return messages.join(' ') || undefined;
}

/** Checked before a save, since a name of spaces or dots would not even reach its route. */
export function checkedName(text: string, maxLength: number): string {
  const name = text.trim();
  if (/^[\w-]+$/.test(name) && name.length <= maxLength) return name;
  throw refusal([{ field: 'name', message: `must be 1 to ${maxLength} letters, digits, _ or -` }]);
}

/** A form's values. `bind` gives a field its value, and its part of the API's last refusal. */
export function useValues<Values extends object>(initial: Values) {
  const [values, setValues] = useState(initial);
  const binder =
    (error?: Error | null): Bind<Values> =>
    (name) => ({
      value: values[name],
      onChange: (value) => setValues((current) => ({ ...current, [name]: value })),
      error: errorFor(name, problemOf(error)?.errors),
    });
  return [values, binder, setValues] as const;
}

interface FormProps {
  onSubmit: () => void;
  /** When it changes, the first invalid field takes the focus. */
  error?: Error | null;
  children: ComponentChildren;
}

export function Form({ onSubmit, error, children }: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    const field = error && form.current?.querySelector<HTMLElement>('[aria-invalid=true]');
    field?.focus();
  }, [error]);
  const submit = (event: Event) => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <form ref={form} class="stack" onSubmit={submit}>
      {children}
    </form>
  );
}

/** An error that no field shows. The style sheet hides it while one does. */
export function FormError({ error }: { error: Error | null }) {
  return (
    <div class="form-error">
      <ErrorNotice error={error} />
    </div>
  );
}
