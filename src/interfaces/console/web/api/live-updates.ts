import { useEffect, useState } from 'preact/hooks';
import type { McpEventType } from '../../../../core/events/public-events';
import { SERVER_ROUTES } from '../servers/server-state';
import { readEvents } from './event-stream';
import { queries } from './queries';

const CATALOG = [...SERVER_ROUTES, 'approval-rules', 'audit'];
const APPROVALS = ['approvals', 'audit'];

/** The routes whose answers each event may have changed. Usage is too costly, and polls. */
const CHANGED_BY: Record<McpEventType, string[]> = {
  // Who may decide a pending request follows its server and the rules.
  'server.changed': [...CATALOG, 'approvals'],
  'tools.changed': CATALOG,
  'state.changed': CATALOG,
  'grant.changed': CATALOG,
  'approval.requested': APPROVALS,
  'approval.decided': APPROVALS,
  'approval.closed': APPROVALS,
  'call.finished': ['calls', 'quotas'],
  'rules.changed': ['approval-rules', ...APPROVALS],
  'toolsets.changed': ['toolsets', 'tools', 'audit', 'api-keys'],
};

const GATHER_FOR = 100;
const PAUSE_BETWEEN_REFETCHES = 1000;
const LONGEST_ROUND = 5000;
const RECONNECT_AFTER = 2000;

const sleep = (milliseconds: number) => new Promise((wake) => setTimeout(wake, milliseconds));

const stale = new Set<string>();
let isRefetching = false;

/** A request that is under way may have been answered before the change, so it is waited out. */
async function refetchRoot(root: string): Promise<void> {
  const queryKey = [root];
  await queries.refetchQueries({ queryKey, fetchStatus: 'fetching' }, { cancelRefetch: false });
  await queries.invalidateQueries({ queryKey });
}

/** One round of requests at a time, however many events arrive. */
async function refetchSoon(roots: string[]): Promise<void> {
  for (const root of roots) stale.add(root);
  if (isRefetching) return;
  isRefetching = true;
  await sleep(GATHER_FOR);
  while (stale.size > 0) {
    const round = [...stale].map(refetchRoot);
    stale.clear();
    await Promise.race([Promise.all(round), sleep(LONGEST_ROUND)]);
    await sleep(PAUSE_BETWEEN_REFETCHES);
  }
  isRefetching = false;
}

async function follow(signal: AbortSignal, setLive: (isLive: boolean) => void): Promise<void> {
  while (!signal.aborted) {
    await readEvents('GET', 'events', {
      signal,
      onOpen: () => {
        setLive(true);
        // Anything may have changed while no stream was open.
        void refetchSoon(Object.values(CHANGED_BY).flat());
      },
      onEvent: (name) => void refetchSoon(CHANGED_BY[name as McpEventType] ?? []),
    }).catch(() => {
      if (signal.aborted) return;
      setLive(false);
      void refetchSoon(['me']);
    });
    await sleep(RECONNECT_AFTER);
  }
}

/** Keeps what is shown up to date, and returns whether that works at the moment. */
export function useLiveUpdates(): boolean {
  const [isLive, setLive] = useState(true);
  useEffect(() => {
    let stream: AbortController | undefined;
    // A browser opens only six connections to a host, so a hidden tab gives its own back.
    const restart = () => {
      stream?.abort();
      stream = new AbortController();
      if (!document.hidden) void follow(stream.signal, setLive);
    };
    restart();
    document.addEventListener('visibilitychange', restart);
    return () => {
      stream?.abort();
      document.removeEventListener('visibilitychange', restart);
    };
  }, []);
  return isLive;
}
