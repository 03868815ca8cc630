import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { problemOf, refusal } from '../api/client';
import { useAction } from '../api/queries';
import { SERVER_ROUTES } from '../servers/server-state';
import { FormDialog } from '../ui/form-dialog';
import { sentence } from '../ui/format';
import { toast } from '../ui/toasts';
import { BLANK_KEY, type TypedKey, headerValueOf } from './entered-keys';
import { KeyField } from './key-field';

interface KeysDialogProps {
  title: string;
  /** What to ask for, one key each. */
  names: string[];
  /** False for a query parameter or a client secret, which is sent exactly as typed. */
  areHeaders?: boolean;
  submitLabel?: string;
  save: (keys: Record<string, string>) => Promise<unknown>;
  /** The toast after a save. */
  done: string;
  onClose: () => void;
  /** Whose key it is, and where it goes. */
  children: ComponentChildren;
}

/** What is typed here lasts only as long as the dialog. */
export function KeysDialog({ names, areHeaders = true, onClose, ...props }: KeysDialogProps) {
  const [typed, setTyped] = useState(() => new Map<string, TypedKey>());
  const keyOf = (name: string) => typed.get(name) ?? BLANK_KEY;
  const valueOf = (name: string) =>
    areHeaders ? headerValueOf(name, keyOf(name)) : keyOf(name).text.trim();
  const save = useAction(
    async () => {
      const blank = names.filter((name) => valueOf(name) === '');
      if (blank.length > 0)
        throw refusal(blank.map((name) => ({ field: `keys.${name}`, message: 'enter the key' })));
      await props.save(Object.fromEntries(names.map((name) => [name, valueOf(name)])));
    },
    {
      changes: SERVER_ROUTES,
      showsError: true,
      onSuccess: () => {
        toast(props.done);
        onClose();
      },
    },
  );
  const errorOf = (name: string) => {
    const problem = problemOf(save.error)?.errors?.find(({ field }) => field.endsWith(`.${name}`));
    return problem && sentence(problem.message);
  };
  return (
    <FormDialog title={props.title} submitLabel={props.submitLabel} save={save} onClose={onClose}>
      <p class="muted">{props.children} Once saved, it is never shown again.</p>
      {names.map((name) => (
        <KeyField
          key={name}
          label={names.length === 1 ? 'Key' : name}
          hint={names.length === 1 && areHeaders ? `Sent in the header ${name}.` : undefined}
          header={areHeaders ? name : undefined}
          required
          value={keyOf(name)}
          onChange={(key) => setTyped((all) => new Map(all).set(name, key))}
          error={errorOf(name)}
        />
      ))}
    </FormDialog>
  );
}
