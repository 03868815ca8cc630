import { isObject } from '../../../core/common/json/json';
import { Fields } from '../fields';
import { type FileEntry, URL_FIELDS, isKnownType, membersOf } from '../file-entry';

const MAX_INPUT_LENGTH = 256;

/** Objects that may hold servers: the file, and where VS Code's settings files nest them. */
const SCOPES = [
  [],
  ['mcp'],
  ['settings'],
  ['settings', 'mcp'],
  ['customizations', 'vscode', 'mcp'],
];

/** What may stand beside the servers of a bare list: comments, and the settings that `namedIn` reads. */
const BESIDE_SERVERS = /^\s*([$_#/].*|comments?|inputs|disabledMcpServers|mcp)\s*$/i;

/** The lists of Claude, Cursor, VS Code, Windsurf and Gemini CLI, and of an export. */
export function readServerLists(file: Fields): FileEntry[] | undefined {
  // The `servers` of an API's description are no MCP servers.
  if (file.get('openapi', 'asyncapi') !== undefined) return undefined;
  // Claude Code keeps each project's servers below the project's path.
  const projects = file.at('projects').entries.map(([, project]) => new Fields(project));
  const scopes = [...SCOPES.map((path) => file.at(...path)), ...projects];
  const listed = scopes.flatMap((scope) => {
    const lists = ['mcpServers', 'servers', 'mcp.servers'].map((name) => scope.get(name));
    return lists
      .filter((list) => list !== undefined)
      .map((list) => namedIn(membersOf(list), scope));
  });
  return listed.length > 0 ? listed.flat() : undefined;
}

/**
 * A plugin's .mcp.json, like a pasted snippet, is the list itself. Many other files have an object
 * with a `url` too, so this is taken for a list only if it holds nothing but servers.
 */
export function readBareList(file: Fields): FileEntry[] | undefined {
  const isList = file.entries.every(
    ([name, value]) => BESIDE_SERVERS.test(name) || mayBeServer(value),
  );
  const entries = isList
    ? namedIn(file.entries, file).filter(({ fields }) => hasAddress(fields))
    : [];
  return entries.length > 0 ? entries : undefined;
}

function mayBeServer(value: unknown): boolean {
  if (!isObject(value)) return value === null;
  const fields = new Fields(value);
  if (fields.get('type') !== undefined) return isKnownType(fields.text('type'));
  return hasAddress(fields) || fields.entries.length === 0;
}

function hasAddress(fields: Fields): boolean {
  return fields.get(...URL_FIELDS, 'command') !== undefined;
}

function namedIn(members: [string, unknown][], scope: Fields): FileEntry[] {
  if (members.length === 0) return [];
  const gemini = scope.at('mcp');
  const off = new Set(scope.list('disabledMcpServers') ?? gemini.list('excluded'));
  const allowed = new Set(gemini.list('allowed'));
  const inputs = inputDefaults(scope);
  return members.map(([name, entry]) => ({
    name,
    fields: new Fields(entry),
    switchedOff: off.has(name) || (allowed.size > 0 && !allowed.has(name)),
    inputs,
  }));
}

function inputDefaults(scope: Fields): Map<string, string> {
  const defaults = new Map<string, string>();
  for (const item of [scope.get('inputs')].flat()) {
    const input = new Fields(item);
    const [id, value] = [input.text('id'), input.text('default')];
    if (!id || !value || value.length > MAX_INPUT_LENGTH || input.flag('password')) continue;
    defaults.set(id, value);
  }
  return defaults;
}
