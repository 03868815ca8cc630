import { type LucideIcon, SearchX } from 'lucide-preact';
import type { ComponentChildren } from 'preact';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, actions, children }: EmptyProps) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p class="muted">{children}</p>}
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function NoMatch() {
  return (
    <Empty icon={SearchX} title="Nothing matches">
      Try other words, or fewer filters.
    </Empty>
  );
}
