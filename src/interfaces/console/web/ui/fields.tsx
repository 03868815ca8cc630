import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import type { Bound } from './form';

interface Labels {
  label: string;
  hint?: ComponentChildren;
  error?: string;
  required?: boolean;
}

type Control = {
  id: string;
  required?: boolean;
  'aria-invalid': boolean;
  'aria-describedby': string;
};

export function FieldNote({ id, hint, error }: Pick<Labels, 'hint' | 'error'> & { id?: string }) {
  if (!error && !hint) return null;
  return (
    <p id={id} class={`small ${error ? 'error' : 'muted'}`}>
      {error ?? hint}
    </p>
  );
}

function Field(props: Labels & { children: (control: Control) => ComponentChildren }) {
  const { label, hint, error, required, children } = props;
  const id = useId();
  const note = `${id}-note`;
  return (
    <div class={`field ${required ? 'required' : ''}`}>
      <label for={id}>{label}</label>
      {children({ id, required, 'aria-invalid': !!error, 'aria-describedby': note })}
      <FieldNote id={note} hint={hint} error={error} />
    </div>
  );
}

interface TextProps extends Labels, Bound<string> {
  type?: 'password';
  placeholder?: string;
  autoFocus?: boolean;
  mono?: boolean;
  /** The id of a `datalist` of suggestions. */
  list?: string;
  /** Makes it a text area. */
  rows?: number;
}

export function TextField({ value, onChange, type, rows, mono, ...props }: TextProps) {
  const shared = {
    value,
    class: mono ? 'mono' : '',
    placeholder: props.placeholder,
    autoFocus: props.autoFocus,
    // Browsers ignore `off` on a password, and would fill in the user's own.
    autoComplete: type === 'password' ? 'new-password' : 'off',
    autoCapitalize: 'off' as const,
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  return (
    <Field {...props}>
      {(control) =>
        rows ? (
          <textarea {...control} {...shared} rows={rows} />
        ) : (
          <input {...control} {...shared} type={type as 'text'} list={props.list} />
        )
      }
    </Field>
  );
}

/** One entry a line. */
export function ListField(props: TextProps) {
  return <TextField mono rows={2} {...props} />;
}

export interface Choice<Value extends string> extends Bound<Value> {
  /** Each value's label. */
  options: Record<Value, string>;
}

export function Select<Value extends string>(
  props: Choice<Value> & { control: Control | { 'aria-label': string } },
) {
  const { control, value, onChange, options } = props;
  return (
    <select
      {...control}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as Value)}
    >
      {Object.entries<string>(options).map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function SelectField<Value extends string>(props: Labels & Choice<Value>) {
  return <Field {...props}>{(control) => <Select {...props} control={control} />}</Field>;
}

export function Switch({ label, hint, error, value, onChange }: Labels & Bound<boolean>) {
  const id = useId();
  return (
    <div class="switch">
      <input
        id={id}
        type="checkbox"
        role="switch"
        checked={value}
        aria-invalid={!!error}
        aria-describedby={`${id}-note`}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <div>
        <label for={id}>{label}</label>
        <FieldNote id={`${id}-note`} hint={hint} error={error} />
      </div>
    </div>
  );
}
