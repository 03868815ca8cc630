import { useQuery } from '@tanstack/preact-query';
import { requestList } from '../api/client';

const RECENT_ROWS = 500;

/** The newest rows of a history, to suggest names from. They are many, so they load only when wanted, or on `load`. */
export function useRecentRows<Row>(route: string, isWanted: boolean) {
  const {
    data = [],
    isFetching,
    refetch,
  } = useQuery({
    queryKey: ['recent', route],
    queryFn: async ({ signal }) =>
      (await requestList<Row>(route, { query: { limit: RECENT_ROWS }, signal })).items,
    enabled: isWanted,
    refetchOnWindowFocus: false,
  });
  return {
    rows: data,
    isLoading: isFetching && data.length === 0,
    load: () => void refetch({ cancelRefetch: false }),
  };
}

export const distinct = (names: (string | null | undefined)[]) =>
  [...new Set(names.filter((name) => typeof name === 'string'))].filter(Boolean).toSorted();
