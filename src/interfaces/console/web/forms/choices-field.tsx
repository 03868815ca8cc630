import { useId } from 'preact/hooks';
import { FieldNote } from '../ui/fields';
import type { Bound } from '../ui/form';

interface ChoicesProps extends Bound<string[]> {
  label: string;
  hint?: string;
  required?: boolean;
  /** Each value's label. */
  options: Record<string, string>;
}

/** Any number of choices, as boxes to tick. */
export function ChoicesField({
  label,
  hint,
  error,
  required,
  options,
  value,
  onChange,
}: ChoicesProps) {
  const id = useId();
  return (
    <fieldset class={`field ${required ? 'required' : ''}`} aria-describedby={id}>
      <legend>{label}</legend>
      <div class="choices">
        {Object.entries(options).map(([option, text]) => (
          <label key={option} class="check">
            <input
              type="checkbox"
              checked={value.includes(option)}
              aria-invalid={!!error}
              onChange={({ currentTarget }) =>
                onChange(
                  currentTarget.checked ? [...value, option] : value.filter((it) => it !== option),
                )
              }
            />
            {text}
          </label>
        ))}
      </div>
      <FieldNote id={id} hint={hint} error={error} />
    </fieldset>
  );
}
