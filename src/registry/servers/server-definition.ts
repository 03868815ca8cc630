import { type CredentialOwner, TENANT_OWNER, userOwner } from '../../core/common/credential-owner';
import type { McpServerState } from '../../core/common/mcp-types';
import type { McpApprovers } from '../../core/tenancy/approvers';

export const TRANSPORTS = ['Auto', 'StreamableHttp', 'Sse'] as const;
export const SESSION_SCOPES = ['User', 'Shared'] as const;
export const OAUTH_MODES = ['AuthorizationCode', 'ClientCredentials'] as const;
export const GRANT_OWNERS = ['Tenant', 'User'] as const;

/** What an answer shows in place of a plain header's value, or of a long part of an endpoint. */
export const MASK = '***';

/** Who may use a server: these users, and the members of these groups. */
export interface McpServerAccess {
  users: string[];
  groups: string[];
}

/** A remote MCP server, as an admin describes it. It never holds a secret. */
export interface McpServerDefinition {
  /** An http or https URL. */
  endpoint: string;
  /** A note for people. Default null. */
  description: string | null;
  /** A disabled server offers no tools. Default true. */
  enabled: boolean;
  /** Who may use it. Null, the default, is everyone in the tenant. */
  access: McpServerAccess | null;
  /** How to speak to the server. The default, `"Auto"`, finds out. */
  transport: (typeof TRANSPORTS)[number];
  /** Whose calls share one session with a server that keeps sessions. Default `"User"`. */
  sessionScope: (typeof SESSION_SCOPES)[number];
  /** Sent as given, stored as plain text, and shown as `***`. */
  headers: Record<string, string>;
  /** Header name to the configuration key that holds its value. */
  headerConfigurationKeys: Record<string, string>;
  /** Query parameter to the configuration key that holds its value. */
  queryConfigurationKeys: Record<string, string>;
  /** The names of headers whose values each user enters for themselves. Default none. */
  userHeaders: string[];
  /** The keys of a caller's own `_meta` that are passed on to the server. Default none. */
  forwardMeta: string[];
  /** Whether a call waits for a person's approval. Default true. */
  requiresApproval: boolean;
  /** Who may approve or reject its calls. Default `"Operator"`. */
  approvers: McpApprovers;
  /** Holds new and changed tools back until an admin accepts them. Default false. */
  pinTools: boolean;
  /** Keeps each call's arguments and result, encrypted, for `payloadRetention`. Default false. */
  capturePayloads: boolean;
  /** Globs over the server's own tool names. Null, the default, allows all. */
  allowedTools: string[] | null;
  /** Globs over the server's own tool names. They win over `allowedTools`. */
  blockedTools: string[];
  /** Whether requests carry an OAuth access token. Default false. */
  oauthEnabled: boolean;
  /** Whether a person signs in, or the client uses its own credentials. Default `"AuthorizationCode"`. */
  oauthAuthorizationMode: (typeof OAUTH_MODES)[number];
  /** Whether the tenant shares one sign-in or each user has their own. Default `"Tenant"`. */
  oauthGrantOwner: (typeof GRANT_OWNERS)[number];
  /** A client that you registered with the issuer. With null, the default, we identify or register ourselves. */
  oauthClientId: string | null;
  /** The configuration key that holds that client's secret. */
  oauthClientSecretConfigurationKey: string | null;
  /** The configuration key of a private key, PEM or JWK, for `private_key_jwt`. */
  oauthPrivateKeyConfigurationKey: string | null;
  /** The scopes to ask for, separated by spaces. By default, those that the server names. */
  oauthScopes: string | null;
  /** The issuer to trust, as its own metadata spells it. By default, the one that the server names. */
  oauthIssuer: string | null;
  /** Where people sign in. By default, what the issuer's metadata says. */
  oauthAuthorizationEndpoint: string | null;
  /** Where tokens are asked for. By default, what the issuer's metadata says. */
  oauthTokenEndpoint: string | null;
  /** The `resource` that tokens are asked for, or false to send none. By default, the server's own. */
  oauthResource: string | false | null;
}

/** Values for the secret store. They can be sent with a save or a test, and are never read back. */
export interface McpEnteredKeys {
  /** Header name to its value. */
  secretHeaders?: Record<string, string>;
  /** Query parameter to its value. */
  secretQuery?: Record<string, string>;
  /** The secret of the client in `oauthClientId`. */
  oauthClientSecret?: string;
}

/** What a save takes. */
export interface McpServerInput
  extends Partial<Omit<McpServerDefinition, 'access'>>, McpEnteredKeys {
  endpoint: string;
  /** Who may use it. Null, the default, is everyone in the tenant. */
  access?: Partial<McpServerAccess> | null;
}

export interface McpServerStatus {
  state: McpServerState;
  toolCount: number;
  lastListedAt: string | null;
  protocolVersion: string | null;
  /** What is wrong and what to do about it. */
  error: string | null;
  warnings: string[];
}

/** What the API answers. It can be sent back as a definition, without its masked `headers`. */
export interface McpServer extends McpServerDefinition {
  id: string;
  tenantId: string;
  name: string;
  /** The name of the connector, if the host provides this server. */
  connector: string | null;
  /** Whose it is, if it is a personal server. */
  userId: string | null;
  /** Rises with every change; the ETag is this number in quotes. */
  version: number;
  createdAt: string;
  updatedAt: string;
  status: McpServerStatus;
}

interface FieldTraits<Value> {
  default: Value;
  /**
   * Whether it changes how the server is reached. A change to such a field closes the server's
   * connections, lists its tools anew, and ends what was approved or allowed for it.
   */
  changesDestination: boolean;
}

/** Every field of a definition. A new one also needs its type above, and its shape in `ServerDefinitionDto`. */
export const FIELDS: {
  [Field in keyof McpServerDefinition]: FieldTraits<McpServerDefinition[Field]>;
} = {
  endpoint: { default: '', changesDestination: true },
  description: { default: null, changesDestination: false },
  enabled: { default: true, changesDestination: false },
  access: { default: null, changesDestination: false },
  transport: { default: 'Auto', changesDestination: true },
  sessionScope: { default: 'User', changesDestination: false },
  headers: { default: {}, changesDestination: true },
  headerConfigurationKeys: { default: {}, changesDestination: true },
  queryConfigurationKeys: { default: {}, changesDestination: true },
  userHeaders: { default: [], changesDestination: true },
  forwardMeta: { default: [], changesDestination: false },
  requiresApproval: { default: true, changesDestination: false },
  approvers: { default: 'Operator', changesDestination: false },
  pinTools: { default: false, changesDestination: false },
  capturePayloads: { default: false, changesDestination: false },
  allowedTools: { default: null, changesDestination: false },
  blockedTools: { default: [], changesDestination: false },
  oauthEnabled: { default: false, changesDestination: true },
  oauthAuthorizationMode: { default: 'AuthorizationCode', changesDestination: true },
  oauthGrantOwner: { default: 'Tenant', changesDestination: true },
  oauthClientId: { default: null, changesDestination: true },
  oauthClientSecretConfigurationKey: { default: null, changesDestination: true },
  oauthPrivateKeyConfigurationKey: { default: null, changesDestination: true },
  oauthScopes: { default: null, changesDestination: true },
  oauthIssuer: { default: null, changesDestination: true },
  oauthAuthorizationEndpoint: { default: null, changesDestination: true },
  oauthTokenEndpoint: { default: null, changesDestination: true },
  oauthResource: { default: null, changesDestination: true },
};

/** The default of each field that may be left out, which is all but `endpoint`. */
export const DEFAULTS = Object.fromEntries(
  Object.entries(FIELDS)
    .filter(([field]) => field !== 'endpoint')
    .map(([field, traits]) => [field, traits.default]),
) as Omit<McpServerDefinition, 'endpoint'>;

/** The fields that map a header or a query parameter to a configuration key. */
export const KEY_MAPS = ['headerConfigurationKeys', 'queryConfigurationKeys'] as const;
/** The fields that hold one configuration key. */
export const KEY_FIELDS = [
  'oauthClientSecretConfigurationKey',
  'oauthPrivateKeyConfigurationKey',
] as const;

/** The fields that take the place of what a server and its OAuth provider publish. */
export const PROVIDER_FIELDS = [
  'oauthIssuer',
  'oauthAuthorizationEndpoint',
  'oauthTokenEndpoint',
  'oauthResource',
] as const;

type Provider = Partial<Pick<McpServerDefinition, (typeof PROVIDER_FIELDS)[number]>>;

export function isSameProvider(a: Provider, b: Provider): boolean {
  return PROVIDER_FIELDS.every((field) => (a[field] ?? null) === (b[field] ?? null));
}

/** A definition that was stored before a field existed has that field's default. */
export function withDefaults(
  stored: Partial<McpServerDefinition> & { endpoint: string },
): McpServerDefinition {
  return { ...DEFAULTS, ...stored };
}

/** Whether a person has to sign in before the server can be reached. */
export function takesSignIn(definition: McpServerDefinition): boolean {
  return definition.oauthEnabled && definition.oauthAuthorizationMode === 'AuthorizationCode';
}

/** Whether each user reaches the server with credentials of their own. */
export function isPerUser(definition: McpServerDefinition): boolean {
  return definition.oauthEnabled
    ? definition.oauthGrantOwner === 'User'
    : definition.userHeaders.length > 0;
}

/** Whose credentials this user's requests to the server are sent with. */
export function credentialOwner(definition: McpServerDefinition, userId: string): CredentialOwner {
  return isPerUser(definition) ? userOwner(userId) : TENANT_OWNER;
}

/** Whether a configuration key that a server names has a value. The value is never shown. */
export interface McpSecretStatus {
  field: string;
  key: string;
  /** The environment variable that sets it. Null for an entered key, or with the host's own resolver. */
  variable: string | null;
  resolved: boolean;
}

/** The status of a server from which nothing has been listed. */
export function emptyStatus(state: McpServerState, error: string | null = null): McpServerStatus {
  return { state, toolCount: 0, lastListedAt: null, protocolVersion: null, error, warnings: [] };
}
