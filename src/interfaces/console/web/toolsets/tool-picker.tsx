import { useState } from 'preact/hooks';
import { useTools } from '../tools/tool-list';
import { Disclosure } from '../ui/disclosure';
import { ListField } from '../ui/fields';
import { SearchBox } from '../ui/filters';
import type { Bound } from '../ui/form';
import { formatCount, matches, splitList } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { PatternMatches } from './pattern-matches';
import { isGlob, matchesPattern } from './tool-patterns';

const MAX_OFFERED = 50;

/** A toolset's names and globs, typed or ticked. The matches come last, so that no tick box moves as they change. */
export function ToolPicker(field: Bound<string>) {
  const patterns = splitList(field.value);
  return (
    <div class="stack tight">
      <ListField
        label="Tools"
        rows={3}
        placeholder="github_get_*"
        hint="One name or pattern a line. A pattern also takes in tools that are added later."
        {...field}
      />
      <Disclosure label="Choose from the catalog">
        <Choices patterns={patterns} onChange={(next) => field.onChange(next.join('\n'))} />
      </Disclosure>
      {patterns.length > 0 && <PatternMatches patterns={patterns} />}
    </div>
  );
}

function Choices({
  patterns,
  onChange,
}: {
  patterns: string[];
  onChange: (next: string[]) => void;
}) {
  const [search, setSearch] = useState('');
  const globs = patterns.filter(isGlob);
  const choice = (name: string) => {
    const isNamed = patterns.includes(name);
    const glob = isNamed ? undefined : globs.find((it) => matchesPattern(it, name));
    const toggle = () =>
      onChange(isNamed ? patterns.filter((it) => it !== name) : [...patterns, name]);
    return (
      <label key={name}>
        <input type="checkbox" checked={isNamed || !!glob} disabled={!!glob} onChange={toggle} />
        <code>{name}</code>
        {glob && <span class="muted">by {glob}</span>}
      </label>
    );
  };
  return (
    // Enter in the search box would otherwise save the form.
    <div class="stack tight" onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}>
      <SearchBox label="Search the catalog" value={search} onChange={setSearch} />
      <Loaded query={useTools()}>
        {(tools) => {
          const found = tools.filter(({ name, description }) => matches(search, name, description));
          return (
            <div class="choices" role="group" aria-label="Tools in the catalog" tabIndex={0}>
              {found.slice(0, MAX_OFFERED).map(({ name }) => choice(name))}
              {found.length === 0 && <p class="muted small">No tool matches.</p>}
              {found.length > MAX_OFFERED && (
                <p class="muted small">
                  Search to find the other {formatCount(found.length - MAX_OFFERED)}.
                </p>
              )}
            </div>
          );
        }}
      </Loaded>
    </div>
  );
}
