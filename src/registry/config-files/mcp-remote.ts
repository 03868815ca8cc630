import { parseArgs } from 'node:util';
import { Fields } from './fields';

const PROGRAM = /(^|[\\/])mcp-remote(@[\w.^~-]+|\.cmd|\.exe|[\\/]dist[\\/]proxy\.js)?$/i;
const MAX_ARGUMENTS = 200;
const MAX_SHORT_OPTIONS = 100;
const TRANSPORTS = new Map(Object.entries({ 'sse-only': 'sse', 'http-only': 'streamable-http' }));

const text = { type: 'string' } as const;
const OPTIONS = {
  header: { ...text, multiple: true },
  'ignore-tool': { ...text, multiple: true },
  transport: text,
  'static-oauth-client-info': text,
  'static-oauth-client-metadata': text,
  // Unused, but their values must not be taken for the server's URL.
  resource: text,
  host: text,
  'callback-path': text,
  'auth-timeout': text,
} as const;

/**
 * The entry that a command stands for if it only runs `mcp-remote`, a bridge to a remote server,
 * however it is launched: `npx -y`, `cmd /c npx`, `bunx`, `wsl` or by its path. Nothing is run.
 * The options that have no counterpart are added to `dropped`.
 */
export function unwrapMcpRemote(entry: Fields, dropped: string[]): Fields | undefined {
  const words = [...(entry.list('command') ?? []), ...(entry.list('args') ?? [])]
    .slice(0, MAX_ARGUMENTS)
    // A whole command line may be one string, as after `sh -c`.
    .flatMap((word) => (/(^|\s)mcp-remote(@\S{1,40})?\s/.test(word) ? wordsOf(word) : word));
  const start = words.findLastIndex((word) => PROGRAM.test(word));
  if (start === -1) return undefined;

  // `parseArgs` makes an argument of each letter in `-abc`, and none of those is of use here.
  const args = words
    .slice(start + 1, start + MAX_ARGUMENTS)
    .map((word) => (/^-[^-]/.test(word) ? word.slice(0, MAX_SHORT_OPTIONS) : word));
  const { values, positionals } = parseArgs({ args, options: OPTIONS, strict: false });
  const options = new Fields(values);
  const client = jsonFields(options.text('static-oauth-client-info'));
  const scope = jsonFields(options.text('static-oauth-client-metadata')).text('scope');
  const headers = options.list('header');
  const hasClient = options.get('static-oauth-client-info', 'static-oauth-client-metadata');
  const unwrapped = new Fields({
    ...Object.fromEntries(entry.entries.filter(([name]) => !/^\s*(command|args)\s*$/i.test(name))),
    url: positionals[0],
    type: TRANSPORTS.get(options.text('transport') ?? ''),
    headers: headers && Object.fromEntries(headers.map(splitHeader)),
    ignoredTools: options.list('ignore-tool'),
    oauth: hasClient && { ...Object.fromEntries(client.entries), scope },
  });
  // Single letters are the launcher's, or the pieces of a value that starts with a dash.
  for (const name of options.unread()) if (name.length > 1) dropped.push(`--${name}`);
  return unwrapped;
}

function wordsOf(commandLine: string): string[] {
  const words = commandLine.match(/(?:"[^"]*"|'[^']*'|[^\s"']+)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

function splitHeader(header: string): [string, string] {
  const [name = '', ...value] = header.split(':');
  // A header without a colon may be a bare secret. It gets an invalid name, so that no report quotes it.
  return value.length > 0 ? [name, value.join(':')] : ['', header];
}

/** Empty for `@file`, which names a file on another machine. */
function jsonFields(json = '{}'): Fields {
  try {
    return new Fields(JSON.parse(json));
  } catch {
    return new Fields({});
  }
}
