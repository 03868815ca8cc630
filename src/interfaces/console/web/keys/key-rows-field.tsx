import { Plus } from 'lucide-preact';
import { Button } from '../ui/button';
import { FieldNote, TextField } from '../ui/fields';
import type { Bound } from '../ui/form';
import { BLANK_KEY, type TypedKey } from './entered-keys';
import { KeyField } from './key-field';
import { StoredKeyField } from './stored-key-field';

export interface KeyRow {
  /** The header or the parameter. */
  name: string;
  /** Null keeps the key that is stored under this name. */
  key: TypedKey | null;
  isStored: boolean;
}

interface KeyRowsProps extends Pick<Bound<KeyRow[]>, 'value' | 'onChange'> {
  label: string;
  hint: string;
  place: 'header' | 'parameter';
  addLabel: string;
  /** Why the stored keys cannot be kept, if they cannot. */
  outdated?: string;
  errorAt: (row: number, part: 'name' | 'key') => string | undefined;
}

/** The keys that a server is sent in headers, or in its address. */
export function KeyRowsField({ value: rows, onChange, place, errorAt, ...props }: KeyRowsProps) {
  const isHeader = place === 'header';
  const usualName = isHeader && rows.length === 0 ? 'Authorization' : '';
  const add = () => onChange([...rows, { name: usualName, key: BLANK_KEY, isStored: false }]);
  const draw = (row: KeyRow, index: number) => {
    const change = (fields: Partial<KeyRow>) => onChange(rows.with(index, { ...row, ...fields }));
    const remove = () => onChange(rows.toSpliced(index, 1));
    const field = {
      header: isHeader ? row.name : undefined,
      onChange: (key: TypedKey | null) => change({ key }),
      error: errorAt(index, 'key'),
    };
    if (row.isStored) {
      return (
        <StoredKeyField
          {...field}
          key={index}
          label={row.name}
          value={row.key}
          error={field.error ?? errorAt(index, 'name')}
          outdated={props.outdated}
          onRemove={remove}
        />
      );
    }
    return (
      <div
        key={index}
        class="key stack tight"
        role="group"
        aria-label={`New ${place} ${index + 1}`}
      >
        <TextField
          label={isHeader ? 'Header' : 'Parameter'}
          required
          mono
          placeholder={isHeader ? 'X-Api-Key' : 'apiKey'}
          value={row.name}
          onChange={(name) => change({ name })}
          error={errorAt(index, 'name')}
        />
        <KeyField {...field} label="Key" required value={row.key ?? BLANK_KEY} />
        <div class="row end">
          <Button variant="quiet" onClick={remove}>
            Remove
          </Button>
        </div>
      </div>
    );
  };
  return (
    <fieldset class="stack tight">
      <legend>{props.label}</legend>
      <FieldNote hint={props.hint} />
      {rows.map(draw)}
      <div>
        <Button icon={Plus} onClick={add}>
          {props.addLabel}
        </Button>
      </div>
    </fieldset>
  );
}
