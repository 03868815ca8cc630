import type { McpRefreshResult } from '../../../../remote/discovery/server-refresher';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { plural } from '../ui/format';
import { toast } from '../ui/toasts';
import { inFormTerms } from './form-terms';
import { SERVER_ROUTES } from './server-state';

const MAX_NAMED = 5;

/** A server that is down keeps its tools for a while, so the count alone would read as success. */
function report({ toolCount, failures = [] }: McpRefreshResult): void {
  const [first] = failures;
  if (!first) return toast(`Refreshed: ${plural(toolCount, 'tool')}.`);
  if (failures.length === 1)
    return toast(`Not refreshed: ${first.server}. ${inFormTerms(first.error)}`, 'danger');
  const named = failures.slice(0, MAX_NAMED).map(({ server }) => server);
  const rest = failures.length > MAX_NAMED ? ` and ${failures.length - MAX_NAMED} more` : '';
  toast(`Not refreshed: ${named.join(', ')}${rest}. The list says why.`, 'danger');
}

/** Refreshes the server at this route, or all those below it. */
export const useRefresh = (route: string) =>
  useAction(() => request<McpRefreshResult>('POST', `${route}/refresh`), {
    changes: SERVER_ROUTES,
    onSuccess: report,
  });
