import { Satisfies, isText } from '../../core/common/validation';
import { SERVER_NAME, isServerName } from '../../registry/servers/rules/server-rules';

export const MAX_URI_LENGTH = 2048;
const MAX_CONTEXT_ENTRIES = 100;

/** Reads `{server}:{uri}`. A server's name has no colon, so the first one divides them. */
export function splitEntry(entry: string): { server: string; uri: string } {
  const colon = entry.indexOf(':');
  return { server: entry.slice(0, Math.max(colon, 0)).trim(), uri: entry.slice(colon + 1).trim() };
}

/** Each entry once, without stray spaces. */
export function tidyEntries(entries: readonly string[]): string[] {
  return [...new Set(entries.map(splitEntry).map(({ server, uri }) => `${server}:${uri}`))];
}

export function isUri(value: unknown): value is string {
  return isText(value, MAX_URI_LENGTH) && value !== '';
}

function isEntry(value: unknown): boolean {
  if (typeof value !== 'string') return false;
  const { server, uri } = splitEntry(value);
  return isServerName(server) && isUri(uri);
}

export function IsResourceEntries(): PropertyDecorator {
  return Satisfies(
    (value) => Array.isArray(value) && value.length <= MAX_CONTEXT_ENTRIES && value.every(isEntry),
    `must be a list of at most ${MAX_CONTEXT_ENTRIES} entries such as "docs:file:///guide.md": a server's name, a colon, and a URI of at most ${MAX_URI_LENGTH} characters`,
    {
      maxItems: MAX_CONTEXT_ENTRIES,
      items: { pattern: SERVER_NAME.source.replace(/\$$/, () => `:.{1,${MAX_URI_LENGTH}}$`) },
    },
  );
}
