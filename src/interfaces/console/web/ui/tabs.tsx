import type { ComponentChildren } from 'preact';
import type { McpRole } from '../../../../core/common/caller';
import { useCan } from '../shell/caller';

export interface Tab {
  /** The last segment of its address. The first tab has none. */
  id: string;
  label: string;
  role?: McpRole;
  count?: number | string;
  content: ComponentChildren;
}

/** The views of one page that the caller may use, each at its own address. */
export function Tabs({ base, current, tabs }: { base: string; current?: string; tabs: Tab[] }) {
  const can = useCan();
  const allowed = tabs.filter(({ role = 'reader' }) => can(role));
  const shown = allowed.find(({ id }) => id === current) ?? allowed[0];
  return (
    <>
      <nav class="tabs" aria-label="Views">
        {allowed.map((tab) => (
          <a
            key={tab.id}
            href={tab.id ? `${base}/${tab.id}` : base}
            aria-current={tab === shown ? 'page' : undefined}
          >
            {tab.label}
            {!!tab.count && <span class="count">{tab.count}</span>}
          </a>
        ))}
      </nav>
      {shown?.content}
    </>
  );
}
