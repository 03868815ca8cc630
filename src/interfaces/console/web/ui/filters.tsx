import { Search } from 'lucide-preact';
import { useEffect, useState } from 'preact/hooks';
import { type Choice, Select } from './fields';
import type { Bound } from './form';

const TYPING_PAUSE = 200;

/** Reports its text once typing pauses, since each change may cost a request. */
export function SearchBox({ label, value, onChange }: Bound<string> & { label: string }) {
  const [text, setText] = useState(value);
  useEffect(() => setText((typed) => (typed.trim() === value ? typed : value)), [value]);
  useEffect(() => {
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
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </div>
  );
}

export function FilterSelect({ label, ...choice }: Choice<string> & { label: string }) {
  return <Select {...choice} control={{ 'aria-label': label }} />;
}
