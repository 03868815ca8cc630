import { Button } from '../ui/button';
import type { Bound } from '../ui/form';
import { Notice } from '../ui/notice';
import { type Pair, PairsField } from '../ui/pairs-field';

/** Stored values are masked, so the headers are kept as a whole or entered again as a whole. */
export function HeadersField({ stored, ...field }: Bound<Pair[] | null> & { stored: string[] }) {
  const { value, onChange, error } = field;
  if (value === null && stored.length > 0) {
    const replace = () => onChange(stored.map((name) => [name, '']));
    return (
      <Notice
        tone={error ? 'danger' : 'neutral'}
        title={`Plain headers: ${stored.join(', ')}`}
        actions={<Button onClick={replace}>Replace headers</Button>}
      >
        {error
          ? 'They do not follow the server to another origin. Enter them again, or remove them.'
          : 'Their values are hidden, and are kept when you save.'}
      </Notice>
    );
  }
  return (
    <>
      <PairsField
        {...field}
        value={value ?? []}
        label="Plain headers"
        hint="Stored as text, so not for credentials."
        noun="plain header"
        titles={['Name', 'Value']}
        placeholders={['X-Region', 'Value']}
      />
      {stored.length > 0 && (
        <Notice
          tone="warning"
          actions={<Button onClick={() => onChange(null)}>Keep the stored ones</Button>}
        >
          Saving replaces all stored plain headers with these.
        </Notice>
      )}
    </>
  );
}
