import type { ComponentChildren } from 'preact';
import type { Tone } from './badge';

export interface Stat {
  label: string;
  value: string;
  note?: ComponentChildren;
  tone?: Tone;
}

export function Stats({ stats }: { stats: Stat[] }) {
  return (
    <dl class="stats card">
      {stats.map(({ label, value, note, tone }) => (
        <div key={label} class={tone}>
          <dt>{label}</dt>
          <dd>
            {value} {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}
