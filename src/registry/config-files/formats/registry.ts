import { looksLikeCredential } from '../../servers/rules/credential-names';
import { Skipped } from '../draft';
import { Fields } from '../fields';
import { type FileEntry, typeKey } from '../file-entry';
import { UNKNOWN_VALUE } from '../secret-text';

const MAX_VARIABLE_LENGTH = 256;
const MAX_DROPPED = 100;
const VARIABLE = /\$?\{([\w.-]+)\}/g;
const GENERIC_NAME = /^(remote[-_]?)?(mcp|server|mcp[-_]?server)$/i;

/** The `remotes` of an MCP registry's server.json, alone or as the registry's API wraps it. */
export function readRegistry(file: Fields): FileEntry[] | undefined {
  if (file.get('mcpServers') !== undefined) return undefined;
  const listed = file.get('servers');
  const items = Array.isArray(listed) ? listed.map((item) => new Fields(item)) : [file];
  const servers = items.map((item) => (isServerJson(item) ? item : item.at('server')));
  return servers.length > 0 && servers.every(isServerJson) ? servers.flatMap(entriesOf) : undefined;
}

function isServerJson(server: Fields): boolean {
  const hasSchema = /\/server\.schema\.json$/i.test(server.text('$schema') ?? '');
  const name = server.text('name') ?? '';
  const remotes = server.get('remotes');
  if (name.includes('/') && Array.isArray(server.get('packages'))) return true;
  // Other files have a name and `remotes` too, such as a list of Git repositories.
  return hasSchema || (name !== '' && Array.isArray(remotes) && remotes.some(isMcpRemote));
}

function isMcpRemote(remote: unknown): boolean {
  return ['streamablehttp', 'sse'].includes(typeOf(new Fields(remote)));
}

function entriesOf(file: Fields): FileEntry[] {
  // Read anew, since `packages` was looked at to tell the format, and is dropped all the same.
  const server = new Fields(Object.fromEntries(file.entries));
  const name = shortName(server.text('name') ?? '');
  const description = server.get('description');
  const remotes = [server.get('remotes') ?? []].flat().map((remote) => new Fields(remote));
  if (remotes.length === 0) return [{ name, fields: new Fields({}), translate: skipPackages }];

  const hasStreamable = remotes.some((remote) => typeOf(remote) === 'streamablehttp');
  const droppedElsewhere = server
    .unread()
    .filter((field) => !/^[$_]/.test(field))
    .slice(0, MAX_DROPPED);
  const translate = (remote: Fields, dropped: string[]) => {
    const type = typeOf(remote);
    if (type === 'sse' && hasStreamable) {
      throw new Skipped('It is the older SSE address of a server that also has Streamable HTTP.');
    }
    const url = filled(remote.text('url') ?? '', remote);
    return new Fields({ url, type, description, headers: headersOf(remote, dropped) });
  };
  return remotes.map((fields) => ({ name, fields, translate, droppedElsewhere }));
}

function skipPackages(): never {
  throw new Skipped(
    'It has no remotes, and packages are never run. Only remote servers are imported.',
  );
}

/** `io.github.ann/weather` gives `weather`, and `com.example/mcp` gives `example`. */
function shortName(name: string): string {
  const [namespace = '', own = namespace] = name.split('/', 2);
  return GENERIC_NAME.test(own) ? namespace.slice(namespace.lastIndexOf('.') + 1) : own;
}

/** Before September 2025 the format's names were in snake case. */
function typeOf(remote: Fields): string {
  const type = typeKey(remote.text('type', 'transport_type'));
  return type === 'streamable' ? 'streamablehttp' : type;
}

function isSecret(input: Fields): boolean {
  return input.flag('isSecret') ?? input.flag('is_secret') ?? false;
}

/** A header that needs a value becomes a configuration key. One that may go without is dropped. */
function headersOf(remote: Fields, dropped: string[]): Record<string, string> | undefined {
  const list = remote.get('headers') ?? [];
  if (!Array.isArray(list)) throw new Skipped('Its headers must be a list.');
  const headers = list.flatMap((item): [string, string][] => {
    const header = new Fields(item);
    const name = header.text('name') ?? '';
    const written = header.text('value', 'default');
    const value = filled(written ?? UNKNOWN_VALUE, header);
    const isRequired =
      header.flag('isRequired') ?? header.flag('is_required') ?? written !== undefined;
    if (!isRequired && value.includes(UNKNOWN_VALUE)) {
      dropped.push(`headers.${name}`);
      return [];
    }
    return [[name, isSecret(header) ? `${value} ${UNKNOWN_VALUE}` : value]];
  });
  return headers.length > 0 ? Object.fromEntries(headers) : undefined;
}

/** Fills in each `{variable}` that has a value or a default and is no secret. */
function filled(template: string, holder: Fields): string {
  const variables = new Fields(holder.get('variables'));
  return template.replace(VARIABLE, (_, name: string) => {
    const variable = variables.at(name);
    const value = variable.text('value', 'default');
    const isUsable = value && value.length <= MAX_VARIABLE_LENGTH;
    return isUsable && !isSecret(variable) && !looksLikeCredential(name) ? value : UNKNOWN_VALUE;
  });
}
