import {
  MutationCache,
  QueryCache,
  QueryClient,
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/preact-query';
import { useRef } from 'preact/hooks';
import { useIsShown } from '../ui/is-shown';
import { toast } from '../ui/toasts';
import {
  type Parameters,
  isAuthError,
  isConflict,
  problemOf,
  request,
  requestList,
} from './client';

const MAX_RETRIES = 2;
const PAGE_SIZE = 50;

/** A sign-in that has run out leads back to the sign-in page, whichever request finds out. */
function recheckCaller(error: Error): void {
  if (isAuthError(error)) refetch('me');
}

/** A query's key starts with the first segment of its route, by which a change invalidates it. */
export const queries = new QueryClient({
  queryCache: new QueryCache({ onError: recheckCaller }),
  mutationCache: new MutationCache({ onError: recheckCaller }),
  defaultOptions: {
    // A finished action is dropped with its form, since its input may hold a typed key.
    mutations: { networkMode: 'always', gcTime: 0 },
    queries: {
      // The browser may be offline and the catalog on this very machine.
      networkMode: 'always',
      retry: (failures, error) => failures < MAX_RETRIES && !problemOf(error),
    },
  },
});

export function refetch(...roots: string[]): void {
  for (const root of roots) void queries.invalidateQueries({ queryKey: [root] });
}

interface ApiOptions {
  query?: Parameters;
  enabled?: boolean;
  staleTime?: number;
  refetchInterval?: number;
  /** Shows the last answer while that of new parameters loads. */
  keepPrevious?: boolean;
}

export function useApi<Answer>(route: string, { query, keepPrevious, ...rest }: ApiOptions = {}) {
  return useQuery({
    queryKey: [...route.split('/'), query],
    queryFn: ({ signal }) => request<Answer>('GET', route, { query, signal }),
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    ...rest,
  });
}

/** The first page of a list, and whether there is more. */
export function useList<Item>(
  route: string,
  { query, ...rest }: Omit<ApiOptions, 'keepPrevious'> = {},
) {
  return useQuery({
    queryKey: [...route.split('/'), query],
    queryFn: ({ signal }) => requestList<Item>(route, { query, signal }),
    ...rest,
  });
}

/** A history, a page at a time. */
export function useHistory<Item extends { id: string }>(route: string, filters: Parameters) {
  return useInfiniteQuery({
    queryKey: [route, 'pages', filters],
    queryFn: ({ pageParam: cursor, signal }) =>
      requestList<Item>(route, { query: { ...filters, cursor, limit: PAGE_SIZE }, signal }),
    initialPageParam: '',
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });
}

/** The API's own message for a conflict tells a program to read again and repeat. */
const toastTextOf = (error: Error) =>
  isConflict(error)
    ? 'Nothing was done, since someone has just changed it. Look at it again first.'
    : error.message;

interface ActionOptions<Answer, Input> {
  /** The routes, by first segment, whose answers this changes. */
  changes?: string[];
  onSuccess?: (answer: Answer, input: Input) => void;
  /** Set where the component shows the error itself. Otherwise, or once it is gone, a toast does. */
  showsError?: boolean;
}

export function useAction<Answer, Input = void>(
  perform: (input: Input) => Promise<Answer>,
  { changes = [], onSuccess, showsError }: ActionOptions<Answer, Input> = {},
) {
  // useMutation takes its options a frame late, so a quick Enter would send the previous values.
  const latest = useRef(perform);
  latest.current = perform;
  const isShown = useIsShown();
  return useMutation({
    mutationFn: async (input: Input) => latest.current(input),
    onSuccess,
    onError: (error) => (showsError && isShown.current) || toast(toastTextOf(error), 'danger'),
    onSettled: () => refetch(...changes),
  });
}
