import type { McpServer, McpServerInput } from '../../../../registry/servers/server-definition';
import { refusal } from '../api/client';
import { keyValuesOf, keysOf } from '../keys/key-values';
import { splitList } from '../ui/format';
import { type Pair, filledIn } from '../ui/pairs-field';
import { policyOf, policyValuesOf } from './policy-values';
import { providerValuesOf } from './provider-values';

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
    userHeaders: server?.userHeaders.join('\n') ?? '',
    forwardMeta: server?.forwardMeta.join('\n') ?? '',
    ...keyValuesOf(server),
    ...policyValuesOf(server),
    oauthEnabled: server?.oauthEnabled ?? false,
    oauthAuthorizationMode: server?.oauthAuthorizationMode ?? 'AuthorizationCode',
    oauthGrantOwner: server?.oauthGrantOwner ?? 'Tenant',
    oauthClientId: server?.oauthClientId ?? '',
    oauthPrivateKeyConfigurationKey: server?.oauthPrivateKeyConfigurationKey ?? '',
    oauthScopes: server?.oauthScopes ?? '',
    ...providerValuesOf(server),
  };
}

/** Throws, as the API would, if a key has yet to be typed. */
export function definitionOf(typed: ServerValues, stored?: McpServer): McpServerInput {
  const values = withoutHiddenFields(typed, stored);
  const { name: _, headers, ...fields } = values;
  const keys = keysOf(values, stored);
  if (keys.problems.length > 0) throw refusal(keys.problems);
  return {
    ...fields,
    ...keys.fields,
    ...policyOf(values, stored),
    enabled: stored?.enabled ?? true,
    headers: headers ? Object.fromEntries(filledIn(headers)) : undefined,
    userHeaders: splitList(values.userHeaders),
    forwardMeta: splitList(values.forwardMeta),
  };
}

/** While OAuth is off its fields are hidden, so what was typed in them does not count. */
function withoutHiddenFields(values: ServerValues, stored?: McpServer): ServerValues {
  if (values.oauthEnabled) return values;
  // Values that were stored while OAuth was off are kept, since changing them would outdate the allow rules.
  const isUntouched = stored?.oauthEnabled === false && stored.endpoint === values.endpoint.trim();
  const hidden = Object.entries(valuesOf(isUntouched ? stored : undefined)).filter(([field]) =>
    field.startsWith('oauth'),
  );
  return { ...values, ...Object.fromEntries(hidden) };
}
