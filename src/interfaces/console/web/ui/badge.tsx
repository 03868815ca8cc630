import type { ComponentChildren } from 'preact';

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'danger';

export function Badge(props: { tone?: Tone; dot?: boolean; children: ComponentChildren }) {
  const { tone = 'neutral', dot, children } = props;
  return <span class={`badge ${tone} ${dot ? 'dot' : ''}`}>{children}</span>;
}

/** How each of a set of states is named and coloured. */
export type Looks<State extends string> = Record<State, [label: string, tone: Tone]>;

export function StateBadge({ look: [label, tone] }: { look: [string, Tone] }) {
  return (
    <Badge tone={tone} dot>
      {label}
    </Badge>
  );
}

/** The states as the options of a select. */
export function optionsOf(looks: Looks<string>): Record<string, string> {
  return Object.fromEntries(Object.entries(looks).map(([state, [label]]) => [state, label]));
}
