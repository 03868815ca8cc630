import { Search } from 'lucide-preact';
import { useEffect, useId, useLayoutEffect, useState } from 'preact/hooks';
import { type Choice, Select } from './fields';
import type { Bound } from './form';
import { matches } from './format';

const TYPING_PAUSE = 200;
const MAX_SUGGESTIONS = 50;

interface SearchBoxProps extends Bound<string> {
  label: string;
  /** Those that hold what is typed are offered. */
  suggestions?: string[];
  onFocus?: () => void;
}

/** Reports its text once typing pauses, since each change may cost a request. */
export function SearchBox({ label, value, onChange, suggestions, onFocus }: SearchBoxProps) {
  const listId = useId();
  const [text, setText] = useState(value);
  useEffect(() => setText((typed) => (typed.trim() === value ? typed : value)), [value]);
  useLayoutEffect(() => {
    if (text.trim() === value) return undefined;
    const timer = setTimeout(() => onChange(text.trim()), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <div class="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={text}
        list={suggestions && listId}
        onFocus={onFocus}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {suggestions && (
        <datalist id={listId}>
          {suggestions
            .filter((it) => matches(text, it))
            .slice(0, MAX_SUGGESTIONS)
            .map((it) => (
              <option key={it} value={it} />
            ))}
        </datalist>
      )}
    </div>
  );
}

export function FilterSelect({ label, ...choice }: Choice<string> & { label: string }) {
  return <Select {...choice} control={{ 'aria-label': label }} />;
}
