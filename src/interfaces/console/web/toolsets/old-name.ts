import type { McpAuditEntry } from '../../../../core/audit/audit.repository';
import type { ListedApiKey } from '../../../../standalone/access/api-key';
import { request, requestList } from '../api/client';
import { plural } from '../ui/format';

/** Callers are confined to a toolset by its name. This warns if some may get a new one's tools at once. */
export async function nameReuseWarning(
  name: string,
  hasApiKeys: boolean,
): Promise<string | undefined> {
  const keys = hasApiKeys ? await request<ListedApiKey[]>('GET', 'api-keys') : [];
  const confined = keys.filter(({ toolset, revokedAt }) => toolset === name && !revokedAt);
  if (confined.length > 0)
    return `Its tools go at once to ${plural(confined.length, 'API key')} already confined to this name.`;
  const query = { action: 'toolset.deleted', target: name, limit: 1 };
  const [deletion] = (await requestList<McpAuditEntry>('audit', { query })).items;
  if (!deletion) return undefined;
  const who = hasApiKeys
    ? 'Its API keys stay revoked, but any token that is'
    : 'Any key or agent that is';
  return `${deletion.userId} deleted a toolset of this name. ${who} still confined to the name gets the tools of the new one.`;
}
