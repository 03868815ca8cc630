import { useEffect, useState } from 'preact/hooks';
import { queryString } from '../api/client';
import { askToLeave, withdrawQuestion } from './unsaved-work';

// Routes live in the fragment, so the server has one page to serve, under any prefix.

/** An entry of the tab's history. Its position tells how far to go to return to it. */
interface Visit {
  hash: string;
  position: number;
}

/** Where the browser is. */
let visited = numbered(0);
/** What is drawn. It stays behind while the user is asked whether to leave. */
let shown = visited;
const listeners = new Set<(visit: Visit) => void>();

/** The current entry, which gets this position if it is new. */
function numbered(position: number): Visit {
  if (typeof history.state !== 'number') history.replaceState(position, '');
  return { hash: location.hash, position: history.state as number };
}

function show(visit: Visit): void {
  shown = visit;
  for (const listener of listeners) listener(visit);
}

/** The browser tells of a move only after it, so staying means moving back. */
function onMove(): void {
  // A link to the current address replaces its entry, and any other adds one.
  visited = numbered(visited.position + (location.hash === visited.hash ? 0 : 1));
  if (routeOf(visited).path === routeOf(shown).path) {
    withdrawQuestion();
    return show(visited);
  }
  askToLeave((isLeaving) => {
    if (isLeaving) show(visited);
    else if (shown.position === visited.position) location.replace(shown.hash);
    else history.go(shown.position - visited.position);
  });
}

// Only `popstate` comes for a link to the current address.
addEventListener('popstate', onMove);
addEventListener('hashchange', onMove);

function routeOf({ hash }: Visit) {
  const [path = '', search] = hash.slice(1).split('?');
  // Every name in a route is of letters, digits, _ and -, so nothing needs decoding.
  const segments = path.split('/').filter((segment) => /^[\w-]+$/.test(segment));
  return { path, segments, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useRoute() {
  const [, setHash] = useState(shown.hash);
  useEffect(() => {
    const update = ({ hash }: Visit) => setHash(hash);
    listeners.add(update);
    update(shown);
    return () => void listeners.delete(update);
  }, []);
  return routeOf(shown);
}

export function navigate(href: string): void {
  location.hash = href;
}

/** Filters are part of the address, so that a view can be shared, but not of the history. */
export function useFilters() {
  const filters: Partial<Record<string, string>> = useRoute().query;
  const setFilters = (changes: Record<string, string | undefined>) => {
    const { path, query } = routeOf(shown);
    history.replaceState(visited.position, '', `#${path}${queryString({ ...query, ...changes })}`);
    onMove();
  };
  const bind = (name: string) => ({
    value: filters[name] ?? '',
    onChange: (value: string) => setFilters({ [name]: value }),
  });
  return { filters, setFilters, bind };
}
