import { Plus, X } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import { Button, IconButton } from './button';
import { FieldNote } from './fields';
import type { Bound } from './form';

export type Pair = [name: string, value: string];

export const filledIn = (pairs: Pair[]) => pairs.filter((pair) => pair.join('').trim());

interface PairsProps extends Bound<Pair[]> {
  label: string;
  hint?: ComponentChildren;
  /** What one row is, such as "header". */
  noun: string;
  titles: Pair;
  placeholders: Pair;
}

/** Rows of a name and a value. A row is either blank or complete, and no name comes twice. */
export function PairsField({
  label,
  hint,
  error,
  noun,
  value: pairs,
  onChange,
  ...props
}: PairsProps) {
  const id = useId();
  const cell = (pair: Pair, row: number, column: 0 | 1) => {
    const name = pair[0].trim();
    const isRepeat =
      column === 0 && pairs.slice(0, row).some(([other]) => name && other.trim() === name);
    return (
      <input
        ref={(input) => input?.setCustomValidity(isRepeat ? 'This name is already listed.' : '')}
        class="mono"
        aria-label={`${props.titles[column]} of ${noun} ${row + 1}`}
        aria-invalid={!!error}
        aria-describedby={`${id}-error`}
        placeholder={props.placeholders[column]}
        required={pair.join('') !== ''}
        spellcheck={false}
        autoCapitalize="off"
        value={pair[column]}
        onInput={({ currentTarget }) =>
          onChange(pairs.with(row, pair.with(column, currentTarget.value) as Pair))
        }
      />
    );
  };
  return (
    <fieldset class="stack tight">
      <legend>{label}</legend>
      <FieldNote id={`${id}-hint`} hint={hint} />
      {pairs.map((pair, row) => (
        <div key={row} class="pair">
          {cell(pair, row, 0)}
          {cell(pair, row, 1)}
          <IconButton
            icon={X}
            label={`Remove ${noun} ${row + 1}`}
            onClick={() => onChange(pairs.toSpliced(row, 1))}
          />
        </div>
      ))}
      <FieldNote id={`${id}-error`} error={error} />
      <div>
        <Button icon={Plus} onClick={() => onChange([...pairs, ['', '']])}>
          Add {noun}
        </Button>
      </div>
    </fieldset>
  );
}
