import { printParseErrorCode, visit } from 'jsonc-parser';
import { TomlError, parse } from 'smol-toml';
import { type McpCatalogError, invalid } from '../../core/common/errors';
import { type JsonObject, isDeeperThan } from '../../core/common/json/json';

export const MAX_FILE_LENGTH = 8 * 2 ** 20;
/** Lower, because the TOML parser cannot be stopped after a number of values. */
export const MAX_TOML_LENGTH = 2 ** 19;
export const MAX_DEPTH = 64;
/** Limited because the time to parse a file depends more on how many values it has than on its length. */
export const MAX_VALUES = 100_000;
const SYNTAX = { allowTrailingComma: true };

/** A table's heading, or a key and its `=`. No JSON object starts with either. */
const TOML_START = /^(\[\[?\s*[A-Za-z_"']|([\w.\s-]|"[^"]*"|'[^']*')+=)/;

/** Reads JSON as people save it: with comments, trailing commas or a byte order mark. */
export function parseJson(file: string): unknown {
  return jsonValueOf(contentOf(file));
}

/** Reads JSON or TOML, whichever the first line that is not a comment is written in. */
export function parseJsonOrToml(file: string): unknown {
  const text = contentOf(file);
  const [, firstLine = ''] = /^[ \t]*([^#\s].{0,300})/m.exec(text) ?? [];
  return TOML_START.test(firstLine) ? tomlValueOf(text) : jsonValueOf(text);
}

function contentOf(file: string): string {
  if (typeof file !== 'string' || file.length > MAX_FILE_LENGTH) {
    throw refused(`must be text of at most ${MAX_FILE_LENGTH / 2 ** 20} MiB`);
  }
  // Text pasted from a README may bring its code fence.
  const text = file.replace(/^\uFEFF/, '').replace(/^```\w*/gm, '');
  if (text.trim() === '') throw refused('is empty');
  // A web page may indent with no-break spaces, which neither syntax allows.
  return text.replace(/(?<![^\r\n])[ \t\u00a0]+/g, (indent) => ' '.repeat(indent.length));
}

function jsonValueOf(text: string): unknown {
  // A pasted snippet may lack the outer braces.
  return valueOf(text.trimStart().startsWith('"') ? `{${text}\n}` : text);
}

/** The file as JSON would hold it: dates, and integers too large for a number, become text. */
function tomlValueOf(text: string): unknown {
  if (text.length > MAX_TOML_LENGTH) {
    throw refused(`must be at most ${MAX_TOML_LENGTH / 1024} KiB if it is TOML`);
  }
  try {
    const options = { integersAsBigInt: 'asNeeded', maxDepth: MAX_DEPTH } as const;
    const table = parse(text.replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' '), options);
    if (isDeeperThan(table, MAX_DEPTH)) throw tooDeep();
    return JSON.parse(
      JSON.stringify(table, (_, value: unknown) =>
        typeof value === 'bigint' ? `${value}` : value,
      ),
    );
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold a secret.
    const fault = /: (.*)/.exec(error.message)?.[1];
    throw refused(`is not valid TOML: ${fault} at line ${error.line}, column ${error.column}`);
  }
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
    if (open.push(holder) > MAX_DEPTH) throw tooDeep();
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

function tooDeep(): McpCatalogError {
  return refused(`must be nested at most ${MAX_DEPTH} levels deep`);
}

export function refused(message: string): McpCatalogError {
  return invalid([{ field: 'file', message }]);
}
