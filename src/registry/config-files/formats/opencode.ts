import { isObject } from '../../../core/common/json/json';
import { Fields } from '../fields';
import { type FileEntry, typeKey } from '../file-entry';

const MAX_AGENTS = 100;
const MAX_TOOL_SETTINGS = 400;

/** The servers directly under `mcp` in opencode.json. Its version 2 has a usual `mcp.servers` list. */
export function readOpencode(file: Fields): FileEntry[] | undefined {
  const mcp = file.at('mcp');
  const entries = mcp.entries
    .filter(([, entry]) => isObject(entry))
    .map(([name, entry]) => ({ name, fields: new Fields(entry) }));
  const typed = entries.filter(({ fields }) => hasOpencodeType(fields));
  // Beside a list, the other objects in `mcp` are settings, unless their type says otherwise.
  if (mcp.get('servers') !== undefined) return typed;
  const isOpencode = typed.length > 0 || /opencode\.ai/i.test(file.text('$schema') ?? '');
  return isOpencode ? entries : undefined;
}

/** Adds what both versions of opencode's file mean beyond the usual fields. */
export function withOpencodeSettings(entries: FileEntry[], file: Fields): FileEntry[] {
  const agents = file.at('agent').entries.slice(0, MAX_AGENTS);
  const settings = [[], ...agents.map(([name]) => ['agent', name])]
    .flatMap((scope) => ['tools', 'permission'].map((list) => [...scope, list]))
    .flatMap((path) =>
      file.at(...path).entries.map(([glob]) => ({ setting: [...path, glob].join('.'), glob })),
    )
    .slice(0, MAX_TOOL_SETTINGS);
  const rules = file.get('permissions') === undefined ? [] : ['permissions'];
  return entries.map((entry) => {
    if (entry.translate || !hasOpencodeType(entry.fields)) return entry;
    const own = settings.filter(({ glob }) => mayMatchToolOf(entry.name, glob));
    return {
      ...entry,
      fields: withOAuthFlag(entry.fields),
      droppedElsewhere: [...own.map(({ setting }) => setting), ...rules],
    };
  });
}

function hasOpencodeType(fields: Fields): boolean {
  return ['remote', 'local'].includes(typeKey(fields.text('type')));
}

/** opencode names a tool `{server}_{tool}`, as the catalog does. */
function mayMatchToolOf(server: string, glob: string): boolean {
  const wildcard = glob.slice(0, 200).search(/[*?]/);
  const prefix = `${server}_`;
  return glob.startsWith(prefix) || (wildcard >= 0 && prefix.startsWith(glob.slice(0, wildcard)));
}

/** In opencode, `"oauth": {}` asks for OAuth with a client that registers itself. */
function withOAuthFlag(fields: Fields): Fields {
  const isBare = isObject(fields.get('oauth')) && fields.at('oauth').entries.length === 0;
  return isBare ? new Fields({ ...Object.fromEntries(fields.entries), oauth: true }) : fields;
}
