import { Switch, TextField } from '../ui/fields';
import type { Bound } from '../ui/form';
import { type TypedKey, isAuthorization } from './entered-keys';

interface KeyFieldProps extends Bound<TypedKey> {
  label: string;
  hint?: string;
  /** The header that it is sent in, if it is sent in one. */
  header?: string;
  required?: boolean;
  autoFocus?: boolean;
}

export function KeyField({ header = '', value, onChange, ...field }: KeyFieldProps) {
  return (
    <div class="stack tight">
      <TextField
        {...field}
        type="password"
        mono
        value={value.text}
        onChange={(text) => onChange({ ...value, text })}
      />
      {isAuthorization(header) && (
        <Switch
          label='Put "Bearer" before it'
          hint='Most services expect this. A key that already starts with a word such as "Bearer" or "Basic" is sent as it is.'
          value={value.addsBearer}
          onChange={(addsBearer) => onChange({ ...value, addsBearer })}
        />
      )}
    </div>
  );
}
