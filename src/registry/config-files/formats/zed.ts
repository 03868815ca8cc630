import { Skipped } from '../draft';
import { Fields } from '../fields';
import { type FileEntry, URL_FIELDS, membersOf } from '../file-entry';

const MAX_PROFILES = 100;

/** The `context_servers` of Zed's settings.json. */
export function readZed(file: Fields): FileEntry[] | undefined {
  const list = file.get('context_servers');
  if (list === undefined) return undefined;
  const timeout = file.get('context_server_timeout') ? ['context_server_timeout'] : [];
  const profiles = file.at('agent', 'profiles');
  const choices = profiles.entries.slice(0, MAX_PROFILES).map(([profile]) => ({
    setting: `agent.profiles.${profile}.context_servers`,
    servers: profiles.at(profile, 'context_servers'),
  }));
  return membersOf(list).map(([name, entry]) => ({
    name,
    fields: new Fields(entry),
    translate,
    droppedElsewhere: [
      ...timeout,
      ...choices.filter(({ servers }) => servers.get(name)).map(({ setting }) => setting),
    ],
  }));
}

function translate(entry: Fields): Fields {
  // `source` only says which of the forms below an entry has.
  const isExtension = entry.text('source') === 'extension' || entry.get('settings') !== undefined;
  const url = entry.get(...URL_FIELDS);
  // Older versions keep the program and its arguments in an object.
  const older = entry.at('command');
  const command = older.get('path') ?? entry.get('command');
  if (isExtension && url === undefined && command === undefined) {
    throw new Skipped(
      'It is a Zed extension, which is never run. Only remote servers are imported.',
    );
  }
  return new Fields({
    url,
    command,
    args: older.get('args') ?? entry.get('args'),
    enabled: entry.get('enabled'),
    headers: entry.get('headers'),
    oauth: entry.get('oauth'),
  });
}
