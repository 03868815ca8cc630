import type { McpServer } from '../../../../registry/servers/server-definition';

/** A key as it is being typed. */
export interface TypedKey {
  text: string;
  /** Counts only for an Authorization header. */
  addsBearer: boolean;
}

export const BLANK_KEY: TypedKey = { text: '', addsBearer: true };

/** Whether the catalog made this name up for a value in the secret store. Such a name is never shown. */
export const isEntered = (key?: string | null): key is string =>
  /:Entered:[\da-f]{48}$/.test(key ?? '');

export const isAuthorization = (header: string) => header.trim().toLowerCase() === 'authorization';

/** The header's value, from a bare token, a token with its scheme, or a whole pasted header. */
export function headerValueOf(header: string, { text, addsBearer }: TypedKey): string {
  const [pasted, start] = [text.trim(), `${header.trim().toLowerCase()}:`];
  const value = pasted.toLowerCase().startsWith(start) ? pasted.slice(start.length).trim() : pasted;
  return isAuthorization(header) && addsBearer && /^\S+$/.test(value) ? `Bearer ${value}` : value;
}

export function originOf(endpoint: string): string | undefined {
  return URL.canParse(endpoint) ? new URL(endpoint).origin : undefined;
}

/** Whether keys that were entered for a stored server cannot follow it to this endpoint. */
export function movesOrigin(stored: McpServer | undefined, endpoint: string): boolean {
  const origin = originOf(endpoint);
  return !!stored && origin !== undefined && origin !== originOf(stored.endpoint);
}

/** The names of the headers, or of the parameters, whose keys were entered. */
export const enteredNames = (keys: Record<string, string> = {}) =>
  Object.keys(keys).filter((name) => isEntered(keys[name]));

/** For showing a definition. With `before`, it tells a replaced key from one that was kept. */
export function withoutEnteredNames(value: unknown, before?: unknown): unknown {
  const earlier = before ? JSON.stringify(before) : '';
  const shown = (key: string) => (earlier && !earlier.includes(key) ? 'newly entered' : 'entered');
  const json = JSON.stringify(value ?? null, (_, part: unknown) =>
    typeof part === 'string' && isEntered(part) ? shown(part) : part,
  );
  return JSON.parse(json);
}
