import { useEffect, useState } from 'preact/hooks';
import { queryString } from '../api/client';
import { askToLeave, withdrawQuestion } from './unsaved-work';

// Routes live in the fragment, so the server has one page to serve, under any prefix.

/** An entry of the tab's history. Its position tells how far to go to return to it. */
interface HistoryEntry {
  hash: string;
  position: number;
}

/** Where the browser is. */
let current = currentEntry(0);
/** What is drawn. It stays behind while the user is asked whether to leave. */
let shown = current;
const listeners = new Set<(entry: HistoryEntry) => void>();

/** The browser's entry. If it has no position yet, it is given this one. */
function currentEntry(position: number): HistoryEntry {
  if (typeof history.state !== 'number') history.replaceState(position, '');
  return { hash: location.hash, position: history.state as number };
}

function show(entry: HistoryEntry): void {
  shown = entry;
  for (const listener of listeners) listener(entry);
}

/** The browser reports a navigation only after it has happened, so staying on a page means going back to it. */
function onMove(): void {
  // A link to the current address replaces its entry, and any other adds one.
  current = currentEntry(current.position + (location.hash === current.hash ? 0 : 1));
  if (routeOf(current).path === routeOf(shown).path) {
    withdrawQuestion();
    return show(current);
  }
  askToLeave((isLeaving) => {
    if (isLeaving) show(current);
    else if (shown.position === current.position) location.replace(shown.hash);
    else history.go(shown.position - current.position);
  });
}

// Only `popstate` comes for a link to the current address.
addEventListener('popstate', onMove);
addEventListener('hashchange', onMove);

function routeOf({ hash }: HistoryEntry) {
  const [path = '', search] = hash.slice(1).split('?');
  // Every name in a route is of letters, digits, _ and -, so nothing needs decoding.
  const segments = path.split('/').filter((segment) => /^[\w-]+$/.test(segment));
  return { path, segments, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useRoute() {
  const [, setHash] = useState(shown.hash);
  useEffect(() => {
    const update = ({ hash }: HistoryEntry) => setHash(hash);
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
    history.replaceState(current.position, '', `#${path}${queryString({ ...query, ...changes })}`);
    onMove();
  };
  const bind = (name: string) => ({
    value: filters[name] ?? '',
    onChange: (value: string) => setFilters({ [name]: value }),
  });
  return { filters, setFilters, bind };
}
