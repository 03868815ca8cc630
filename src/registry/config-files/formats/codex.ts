import { isObject } from '../../../core/common/json/json';
import { Skipped } from '../draft';
import { Fields } from '../fields';
import { type FileEntry, membersOf } from '../file-entry';
import { UNKNOWN_VALUE } from '../secret-text';

/** The `[mcp_servers.NAME]` tables of Codex's config.toml. */
export function readCodex(file: Fields): FileEntry[] | undefined {
  const list = file.get('mcp_servers');
  if (list === undefined) return undefined;
  return membersOf(list).map(([name, entry]) => ({ name, fields: new Fields(entry), translate }));
}

function translate(entry: Fields, dropped: string[]): Fields {
  const url = entry.get('url');
  const auth = entry.text('auth')?.toLowerCase();
  if (auth && auth !== 'oauth') dropped.push('auth');
  const headers = headersOf(entry);
  // Codex signs in only where it has no token to send.
  const hasToken = Object.keys(headers ?? {}).some((name) => /^authorization$/i.test(name));
  if (auth === 'oauth' && hasToken) dropped.push('auth');
  return new Fields({
    url,
    type: url && 'streamable-http',
    command: entry.get('command'),
    args: entry.get('args'),
    enabled: entry.get('enabled'),
    includeTools: entry.get('enabled_tools'),
    excludeTools: entry.get('disabled_tools'),
    headers,
    oauth: hasToken ? undefined : (oauthOf(entry) ?? auth === 'oauth'),
  });
}

function oauthOf(entry: Fields) {
  const oauth = Object.fromEntries(tableOf(entry, 'oauth'));
  const scopes = entry.list('scopes');
  const resource = entry.text('oauth_resource');
  if (scopes?.length) oauth.scopes = scopes;
  if (resource) oauth.resource = resource;
  return Object.keys(oauth).length > 0 ? oauth : undefined;
}

/** A later source replaces an earlier one's header of the same name, as in Codex. */
function headersOf(entry: Fields): Record<string, unknown> | undefined {
  const headers: [string, unknown][] = [
    ...tableOf(entry, 'http_headers'),
    ...tableOf(entry, 'env_http_headers').map(([name]): [string, string] => [name, UNKNOWN_VALUE]),
  ];
  if (entry.get('bearer_token_env_var', 'bearer_token') !== undefined) {
    headers.push(['Authorization', `Bearer ${UNKNOWN_VALUE}`]);
  }
  const byName = new Map(headers.map((header) => [header[0].trim().toLowerCase(), header]));
  return byName.size > 0 ? Object.fromEntries(byName.values()) : undefined;
}

function tableOf(entry: Fields, name: string): [string, unknown][] {
  const table = entry.get(name) ?? {};
  if (!isObject(table)) throw new Skipped(`Its ${name} must be a table of names and values.`);
  return Object.entries(table);
}
