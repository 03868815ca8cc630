import type { McpServerInput } from '../../../../registry/servers/server-definition';

/** What the form calls each field of the API. */
const LABELS = new Map(
  Object.entries({
    endpoint: 'Endpoint',
    description: 'Description',
    enabled: 'Enabled',
    transport: 'Transport',
    headers: 'Plain headers',
    secretHeaders: 'API keys',
    secretQuery: 'Keys in the address',
    headerConfigurationKeys: 'Secret headers',
    queryConfigurationKeys: 'Secret query parameters',
    userHeaders: 'Headers that each user fills in',
    oauthEnabled: 'Use OAuth',
    oauthAuthorizationMode: 'Flow',
    oauthGrantOwner: 'Account',
    oauthClientId: 'Client ID',
    oauthClientSecret: 'Client secret',
    oauthClientSecretConfigurationKey: 'Configuration key of the client secret',
    oauthPrivateKeyConfigurationKey: 'Configuration key of a private key',
    oauthScopes: 'Scopes',
    oauthIssuer: 'Issuer',
    oauthAuthorizationEndpoint: 'Authorization URL',
    oauthTokenEndpoint: 'Token URL',
    oauthResource: 'Resource',
    access: 'Who can use it',
    requiresApproval: 'Require approval',
    approvers: 'Who approves',
    pinTools: 'Pin tools',
    capturePayloads: 'Capture arguments and results',
    sessionScope: 'Sessions',
    forwardMeta: 'Forwarded _meta keys',
    allowedTools: 'Allowed tools',
    blockedTools: 'Blocked tools',
  } satisfies Partial<Record<keyof McpServerInput, string>>),
);

/** Phrases of the API's messages that a label alone would not put right. */
const PHRASES: [pattern: RegExp, words: string][] = [
  [/set oauthEnabled: true/g, 'turn on "Use OAuth"'],
  [/oauthEnabled is true/g, '"Use OAuth" is on'],
  [/^or oauthPrivateKeyConfigurationKey is/g, 'a client secret or a private key is'],
  [/set transport to Auto or Sse/g, 'set "Transport" to "Automatic" or "Server-sent events"'],
  [/must be Tenant with/g, 'must be "One for everyone" with'],
  [/\bClientCredentials\b/g, 'client credentials'],
];

/** A name in camel case, unless it is part of a key, an address or a quotation. */
const FIELD_NAME = /(?<![\w:/."-])[a-z]+[A-Z]\w+/g;

/** The label of a field, or of one entry of a map. A field without one gets its name split into words. */
export function labelOf(path: string): string {
  const [, field = path, entry] = /^(\w+)\.(.+)$/.exec(path) ?? [];
  const words = field.replace(/[A-Z]/g, (it) => ` ${it.toLowerCase()}`);
  const label = LABELS.get(field) ?? words.replace(/^./, (it) => it.toUpperCase());
  return entry ? `${label} (${entry})` : label;
}

export const inFormTerms = (message: string) =>
  PHRASES.reduce((text, [pattern, words]) => text.replace(pattern, words), message).replace(
    FIELD_NAME,
    (name) => (LABELS.has(name) ? `"${LABELS.get(name)}"` : name),
  );
