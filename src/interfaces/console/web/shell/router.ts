import { useEffect, useState } from 'preact/hooks';
import { queryString } from '../api/client';

// Routes live in the fragment, so the server has one page to serve, under any prefix.

function currentRoute() {
  const [path = '', search] = location.hash.slice(1).split('?');
  // Every name in a route is of letters, digits, _ and -, so nothing needs decoding.
  const segments = path.split('/').filter((segment) => /^[\w-]+$/.test(segment));
  return { path, segments, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useRoute() {
  const [, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return currentRoute();
}

export function navigate(href: string): void {
  location.hash = href;
}

/** Filters are part of the address, so that a view can be shared, but not of the history. */
export function useFilters() {
  const filters: Partial<Record<string, string>> = useRoute().query;
  const setFilters = (changes: Record<string, string | undefined>) => {
    const { path, query } = currentRoute();
    history.replaceState(null, '', `#${path}${queryString({ ...query, ...changes })}`);
    dispatchEvent(new HashChangeEvent('hashchange'));
  };
  const bind = (name: string) => ({
    value: filters[name] ?? '',
    onChange: (value: string) => setFilters({ [name]: value }),
  });
  return { filters, setFilters, bind };
}
