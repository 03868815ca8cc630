import { printParseErrorCode, visit } from 'jsonc-parser';
import { type McpCatalogError, invalid } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { Fields } from './fields';

export const MAX_FILE_LENGTH = 8 * 2 ** 20;
const MAX_DEPTH = 64;
/** Limited because the time to parse a file depends more on how many values it has than on its length. */
const MAX_VALUES = 100_000;
const MAX_ENTRIES = 1000;
const MAX_INPUT_LENGTH = 256;
const SYNTAX = { allowTrailingComma: true };

export const URL_FIELDS = ['httpUrl', 'serverUrl', 'url'];

/** Objects that may hold servers: the file, and where VS Code's settings files nest them. */
const SCOPES = [
  [],
  ['mcp'],
  ['settings'],
  ['settings', 'mcp'],
  ['customizations', 'vscode', 'mcp'],
];

export interface FileEntry {
  name: string;
  fields: Fields;
  /** Whether a list elsewhere in the file switches it off. */
  switchedOff: boolean;
  /** The defaults of VS Code's `inputs` that are not passwords, by id. */
  inputs: Map<string, string>;
}

/** The server entries of a client's config file, in order. */
export function readConfigFile(text: string): FileEntry[] {
  const file = new Fields(parseFile(text));
  // Claude Code keeps each project's servers below the project's path.
  const projects = file.at('projects').entries.map(([, project]) => new Fields(project));
  const scopes = [...SCOPES.map((path) => file.at(...path)), ...projects];
  const listed = scopes.flatMap((scope) => {
    const lists = ['mcpServers', 'servers', 'mcp.servers'].map((name) => scope.get(name));
    return lists.filter((list) => list !== undefined).map((list) => entriesOf(list, scope));
  });

  // A plugin's .mcp.json, like a pasted snippet, is the list itself.
  const entries = listed.length > 0 ? listed.flat() : namedIn(file, file).filter(looksLikeServer);
  if (listed.length === 0 && entries.length === 0) {
    throw refused('has no "mcpServers", "servers" or "mcp.servers" object');
  }
  if (entries.length > MAX_ENTRIES) throw refused(`must have at most ${MAX_ENTRIES} servers`);
  return entries;
}

function entriesOf(list: unknown, scope: Fields): FileEntry[] {
  if (typeof list === 'object' && !Array.isArray(list)) return namedIn(new Fields(list), scope);
  throw refused('must list its servers in an object, by name');
}

function namedIn(list: Fields, scope: Fields): FileEntry[] {
  if (list.entries.length === 0) return [];
  const gemini = scope.at('mcp');
  const off = new Set(scope.list('disabledMcpServers') ?? gemini.list('excluded'));
  const allowed = new Set(gemini.list('allowed'));
  const inputs = inputDefaults(scope);
  return list.entries.map(([name, entry]) => ({
    name,
    fields: new Fields(entry),
    switchedOff: off.has(name) || (allowed.size > 0 && !allowed.has(name)),
    inputs,
  }));
}

function looksLikeServer({ fields }: FileEntry): boolean {
  return fields.get(...URL_FIELDS, 'command') !== undefined;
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

/** Reads JSON as people save it: with comments, trailing commas or a byte order mark. */
export function parseFile(file: string): unknown {
  if (typeof file !== 'string' || file.length > MAX_FILE_LENGTH) {
    throw refused(`must be text of at most ${MAX_FILE_LENGTH / 2 ** 20} MiB`);
  }
  // Text pasted from a README may bring its code fence, or lack the outer braces.
  const pasted = file.replace(/^\uFEFF/, '').replace(/^```\w*/gm, '');
  if (pasted.trim() === '') throw refused('is empty');
  const text = pasted.trimStart().startsWith('"') ? `{${pasted}\n}` : pasted;
  return valueOf(text);
}

/** Stops at the first fault, and names its place but never its text, which may be a secret. */
function valueOf(text: string): unknown {
  const root: unknown[] = [];
  const open: (unknown[] | JsonObject)[] = [];
  let name = '';
  let values = 0;
  const add = (value: unknown) => {
    if (++values > MAX_VALUES) throw refused(`must have at most ${MAX_VALUES} values`);
    const holder = open.at(-1) ?? root;
    if (Array.isArray(holder)) holder.push(value);
    else holder[name] = value;
  };
  const enter = (holder: unknown[] | JsonObject) => {
    add(holder);
    if (open.push(holder) > MAX_DEPTH)
      throw refused(`must be nested at most ${MAX_DEPTH} levels deep`);
  };
  const leave = () => void open.pop();
  visit(
    text,
    {
      // Without a prototype, so that `__proto__` is a name like any other.
      onObjectBegin: () => enter(Object.create(null) as JsonObject),
      onObjectProperty: (property) => void (name = property),
      onArrayBegin: () => enter([]),
      onObjectEnd: leave,
      onArrayEnd: leave,
      onLiteralValue(value: unknown, offset, length) {
        // An unquoted id of 19 digits, or the version `1.10`, stays text: as a number it would change.
        const written = text.slice(offset, offset + length);
        add(typeof value === 'number' && String(value) !== written ? written : value);
      },
      onError(code, _offset, _length, line, column) {
        const fault = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        const place = `line ${line + 1}, column ${column + 1}`;
        throw refused(`is not valid JSON: ${fault.toLowerCase()} at ${place}`);
      },
    },
    SYNTAX,
  );
  return root[0];
}

function refused(message: string): McpCatalogError {
  return invalid([{ field: 'file', message }]);
}
