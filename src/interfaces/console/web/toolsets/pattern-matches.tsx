import { useMemo } from 'preact/hooks';
import { useTools } from '../tools/tool-list';
import { Badge } from '../ui/badge';
import { Chips } from '../ui/chips';
import { Disclosure } from '../ui/disclosure';
import { plural } from '../ui/format';
import { nearNames } from '../ui/near-names';
import { useParts } from '../ui/table';
import { isGlob, toolsMatching } from './tool-patterns';

const PATTERNS_AT_A_TIME = 12;

/** Undefined until the tools have loaded. */
export function useToolNames(): string[] | undefined {
  const { data } = useTools();
  return useMemo(() => data?.map(({ name }) => name), [data]);
}

/** Each name or glob of a toolset, with the tools that it stands for now. */
export function PatternMatches({ patterns }: { patterns: string[] }) {
  const names = useToolNames();
  const { shown, more } = useParts([...new Set(patterns)], PATTERNS_AT_A_TIME);
  return (
    <>
      <ul class="patterns" aria-label="What each line matches">
        {shown.map((pattern) => (
          <li key={pattern}>
            {names ? <Matches pattern={pattern} names={names} /> : <code>{pattern}</code>}
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function Matches({ pattern, names }: { pattern: string; names: string[] }) {
  const found = useMemo(() => toolsMatching(pattern, names), [pattern, names]);
  const near = useMemo(
    () => (found.length > 0 ? undefined : nearNames(pattern.replaceAll('*', ''), names)[0]),
    [found],
  );
  if (found.length === 0) {
    return (
      <div class="row">
        <code>{pattern}</code>
        <Badge tone="warning">Matches none of your tools</Badge>
        {near && <span class="muted small">Did you mean {near}?</span>}
      </div>
    );
  }
  if (!isGlob(pattern)) return <code>{pattern}</code>;
  return (
    <Disclosure label={`${pattern} matches ${plural(found.length, 'tool')}`}>
      <Chips items={found} />
    </Disclosure>
  );
}
