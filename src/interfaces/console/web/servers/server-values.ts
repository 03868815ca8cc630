import type { McpServer, McpServerInput } from '../../../../registry/servers/server-definition';
import { splitList } from '../ui/format';
import { type Pair, filledIn } from '../ui/pairs-field';

export const TRANSPORTS: Record<McpServer['transport'], string> = {
  Auto: 'Automatic',
  StreamableHttp: 'Streamable HTTP',
  Sse: 'Server-sent events',
};

export const SESSION_SCOPES: Record<McpServer['sessionScope'], string> = {
  User: 'One for each user',
  Shared: 'Shared by all users',
};

export type ServerValues = ReturnType<typeof valuesOf>;

/** What the form holds for a stored server, or for a new one. */
export function valuesOf(server?: McpServer) {
  const pairs = (map: Record<string, string> = {}): Pair[] => Object.entries(map);
  return {
    name: server?.name ?? '',
    endpoint: server?.endpoint ?? '',
    description: server?.description ?? '',
    transport: server?.transport ?? 'Auto',
    sessionScope: server?.sessionScope ?? 'User',
    /** Null keeps the stored headers, whose values the API never gives back. */
    headers: (pairs(server?.headers).length > 0 ? null : []) as Pair[] | null,
    headerConfigurationKeys: pairs(server?.headerConfigurationKeys),
    queryConfigurationKeys: pairs(server?.queryConfigurationKeys),
    requiresApproval: server?.requiresApproval ?? true,
    pinTools: server?.pinTools ?? false,
    allowedTools: server?.allowedTools?.join('\n') ?? '',
    blockedTools: server?.blockedTools.join('\n') ?? '',
    oauthEnabled: server?.oauthEnabled ?? false,
    oauthAuthorizationMode: server?.oauthAuthorizationMode ?? 'AuthorizationCode',
    oauthGrantOwner: server?.oauthGrantOwner ?? 'Tenant',
    oauthClientId: server?.oauthClientId ?? '',
    oauthClientSecretConfigurationKey: server?.oauthClientSecretConfigurationKey ?? '',
    oauthPrivateKeyConfigurationKey: server?.oauthPrivateKeyConfigurationKey ?? '',
    oauthScopes: server?.oauthScopes ?? '',
  };
}

export function definitionOf(values: ServerValues, stored?: McpServer): McpServerInput {
  const { name: _, headers, ...fields } = values;
  const map = (pairs: Pair[]) => Object.fromEntries(filledIn(pairs));
  const allowed = splitList(values.allowedTools);
  // A stored empty list allows nothing, and must not turn into "all" because its field is blank.
  const isLimited = allowed.length > 0 || stored?.allowedTools?.length === 0;
  return {
    ...fields,
    enabled: stored?.enabled ?? true,
    headers: headers ? map(headers) : undefined,
    headerConfigurationKeys: map(values.headerConfigurationKeys),
    queryConfigurationKeys: map(values.queryConfigurationKeys),
    allowedTools: isLimited ? allowed : null,
    blockedTools: splitList(values.blockedTools),
  };
}
