import { LogOut } from 'lucide-preact';
import { pastedKey } from '../api/client';
import { useLiveUpdates } from '../api/live-updates';
import { usePendingApprovals } from '../approvals/inbox';
import { IconButton } from '../ui/button';
import { Brand } from './brand';
import { useCaller } from './caller';
import { usePages } from './sections';
import { ThemeSwitch } from './theme-switch';
import { askToLeave } from './unsaved-work';

function signOut(): void {
  askToLeave((isLeaving) => {
    if (!isLeaving) return;
    pastedKey.clear();
    location.reload();
  });
}

export function Sidebar() {
  const { tenantId, userId, role } = useCaller();
  const isLive = useLiveUpdates();
  const { route, sections } = usePages();
  const { items: waiting = [], hasMore } = usePendingApprovals().data ?? {};

  return (
    <header class="sidebar">
      <Brand />
      <nav aria-label="Main">
        {sections.map(([id, { label, icon: Icon }]) => (
          <a key={id} href={`#/${id}`} aria-current={id === route?.section ? 'page' : undefined}>
            <Icon />
            {label}
            {id === 'approvals' && waiting.length > 0 && (
              <span class="count">
                {waiting.length}
                {hasMore && '+'}
              </span>
            )}
          </a>
        ))}
      </nav>
      <p class={`live dot ${isLive ? 'success' : 'warning'}`} role="status">
        {isLive ? 'Live' : 'Reconnecting…'}
      </p>
      <div class="account">
        <div title={`${userId}, ${role} of ${tenantId}`}>
          <p class="name">{userId}</p>
          <p class="muted small">
            {role} · {tenantId}
          </p>
        </div>
        <ThemeSwitch />
        {pastedKey.get() && <IconButton icon={LogOut} label="Sign out" onClick={signOut} />}
      </div>
    </header>
  );
}
