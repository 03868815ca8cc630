import { given } from '../../core/common/collections';
import { isObject } from '../../core/common/json/json';
import { namesCredential } from '../servers/rules/credential-names';
import { headerProblems } from '../servers/rules/header-rules';
import { looksLikeToken } from '../servers/rules/token-shapes';
import { MASK, type McpServerDefinition } from '../servers/server-definition';
import { type Draft, Skipped } from './draft';
import { readEndpoint } from './entry-endpoint';
import { EXPORT_FIELD, readExported } from './export-format';
import { type Fields, textOf } from './fields';
import { type FileEntry, URL_FIELDS, isKnownType, typeKey } from './file-entry';
import { unwrapMcpRemote } from './mcp-remote';
import { hasPlaceholder, mayBeSecret } from './secret-text';

const MAX_ENTRY_LENGTH = 256 * 1024;
const MAX_HEADERS = 64;
const MAX_CREDENTIALS = 100;

/** VS Code falls back from `http` to SSE, and Gemini CLI's `url` has meant both: `Auto` finds out. */
const TRANSPORTS = new Map<string, McpServerDefinition['transport']>([
  ['sse', 'Sse'],
  ['streamablehttp', 'StreamableHttp'],
]);

const AUTO_APPROVAL = ['trust', 'autoApprove', 'alwaysAllow'];

/** Settings of a client that have no counterpart here. */
const LEFT_OUT: [string[], string][] = [
  [
    AUTO_APPROVAL,
    'The file approves calls automatically. That is not imported; approval rules do it here.',
  ],
  [['headersHelper'], 'Its headersHelper is never run. Name a configuration key for each header.'],
  [['authProviderType'], 'Its authProviderType is not imported.'],
];

/** What an entry says about a remote server. Throws `Skipped` if it describes none. */
export function readEntry(entry: FileEntry): Draft {
  const dropped: string[] = [];
  checkLength(entry.fields);
  const translated = entry.translate?.(entry.fields, dropped);
  if (translated) checkLength(translated);
  const fields = remoteFields(translated ?? entry.fields, dropped);
  const url = fields.text(...URL_FIELDS);
  if (!url) throw new Skipped('It has no url, serverUrl or httpUrl.');

  const exported = fields.get(EXPORT_FIELD);
  const draft = isObject(exported)
    ? readExported(url, exported)
    : readForeign(url, fields, entry, dropped);
  readHeaders(fields, draft);
  if (draft.credentials.length > MAX_CREDENTIALS) {
    throw new Skipped(`It has more than ${MAX_CREDENTIALS} credentials.`);
  }
  const [disabled, enabled] = [fields.flag('disabled'), fields.flag('enabled')];
  if (entry.switchedOff || disabled || enabled === false) draft.definition.enabled = false;

  const type = fields.text('type', 'transport');
  if (type && !isKnownType(type)) dropped.push('type');
  const unread = [translated ? entry.fields.unread() : [], fields.unread()];
  return { ...draft, dropped: [unread, dropped, entry.droppedElsewhere ?? []].flat(2) };
}

function checkLength({ entries }: Fields): void {
  if (JSON.stringify(entries).length > MAX_ENTRY_LENGTH) {
    throw new Skipped(`It is longer than ${MAX_ENTRY_LENGTH / 1024} KiB.`);
  }
}

function remoteFields(fields: Fields, dropped: string[]): Fields {
  if (fields.get(...URL_FIELDS) !== undefined || fields.get('command') === undefined) return fields;
  const unwrapped = unwrapMcpRemote(fields, dropped);
  if (unwrapped) return unwrapped;
  throw new Skipped('It is a local command, which is never run. Only remote servers are imported.');
}

function readForeign(url: string, fields: Fields, entry: FileEntry, dropped: string[]): Draft {
  const { endpoint, credentials } = readEndpoint(url, entry.inputs ?? new Map());
  const type = fields.get('httpUrl') ? 'streamablehttp' : (fields.text('type', 'transport') ?? '');
  const description = fields.text('description');
  const blocked = ['excludeTools', 'disabledTools', 'ignoredTools'].map((name) =>
    toolList(fields, name),
  );
  const stated = {
    transport: TRANSPORTS.get(typeKey(type)),
    description: description && !looksLikeToken(description) ? description : undefined,
    allowedTools: toolList(fields, 'includeTools'),
    blockedTools: blocked.some(Boolean) ? blocked.flatMap((list) => list ?? []) : undefined,
  };
  const isSet = (name: string) => fields.list(name)?.length && fields.flag(name) !== false;
  if (description && !stated.description) dropped.push('description');
  dropped.push(...AUTO_APPROVAL.filter(isSet));
  const draft = {
    definition: { ...given(stated), endpoint },
    credentials,
    notes: LEFT_OUT.filter(([names]) => names.some(isSet)).map(([, note]) => note),
  };
  readOAuth(fields, draft);
  return draft;
}

/** A filter that was read in part would let through a tool that the file shuts out. */
function toolList(fields: Fields, name: string): string[] | undefined {
  if ([fields.get(name) ?? []].flat().some((item) => item !== null && typeof item === 'object')) {
    throw new Skipped(`Its ${name} must be a list of tool names.`);
  }
  return fields.list(name)?.flatMap((item) => item.split(',').map(textOf).filter(Boolean));
}

/** Cursor calls it `auth`, and the other clients `oauth`. */
function readOAuth(fields: Fields, { definition, credentials, notes }: Draft): void {
  const oauth = fields.at(fields.get('oauth') === undefined ? 'auth' : 'oauth');
  if ((oauth.entries.length === 0 && !fields.flag('oauth')) || oauth.flag('enabled') === false) {
    return;
  }
  definition.oauthEnabled = true;
  const scopes = oauth.list('scopes', 'scope')?.join(' ');
  if (scopes) definition.oauthScopes = scopes;

  const provider = {
    oauthIssuer: oauth.text('issuer'),
    oauthAuthorizationEndpoint: oauth.text('authorizationUrl'),
    oauthTokenEndpoint: oauth.text('tokenUrl'),
    oauthResource: oauth.text('resource'),
  };
  for (const [field, address] of Object.entries(provider)) {
    if (!address) continue;
    if (hasPlaceholder(address)) notes.push(`Its ${field} is a variable. Set it yourself.`);
    else Object.assign(definition, { [field]: address });
  }

  const clientId = oauth.text('clientId', 'client_id');
  if (!clientId) return;
  if (hasPlaceholder(clientId)) {
    notes.push('Its OAuth client id is a variable, so the client is left out. Set it yourself.');
    return;
  }
  definition.oauthClientId = clientId;
  if (oauth.text('clientSecret', 'client_secret')) {
    credentials.push({ field: 'oauthClientSecretConfigurationKey', name: 'ClientSecret' });
  }
}

function readHeaders(fields: Fields, { definition, credentials, notes }: Draft): void {
  const headers = fields.get('headers');
  if (headers === undefined) return;
  if (!isObject(headers) || Object.keys(headers).length > MAX_HEADERS) {
    throw new Skipped(`Its headers must be an object of at most ${MAX_HEADERS} names and values.`);
  }
  const plain: [string, string][] = [];
  for (const [written, item] of Object.entries(headers)) {
    const [name, value] = [written.trim(), textOf(item)];
    const [refusal] = headerProblems({ headerConfigurationKeys: { [name]: '' } });
    // The rules name the field only if the name is valid, since it may be a whole pasted header.
    if (looksLikeToken(name) || refusal?.field === 'headerConfigurationKeys') {
      notes.push('A header is left out, since its name is not a header name.');
    } else if (refusal) {
      notes.push(`The header ${name} is left out: it ${refusal.message}.`);
    } else if (typeof item === 'object' && !namesCredential(name, value)) {
      notes.push(`The header ${name} is left out, since its value is not text.`);
    } else if (isPlain(name, value)) {
      plain.push([name, value]);
    } else {
      const scheme = /^(bearer|basic|token) /i.exec(value)?.[1];
      credentials.push({ field: 'headerConfigurationKeys', name, scheme, masked: value === MASK });
    }
  }
  definition.headers = Object.fromEntries(plain);
}

function isPlain(name: string, value: string): boolean {
  const isAccepted = headerProblems({ headers: { [name]: value } }).length === 0;
  return isAccepted && !namesCredential(name, value) && !mayBeSecret(value);
}
