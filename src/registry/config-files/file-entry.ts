import { Fields } from './fields';
import { refused } from './file-syntax';

export const URL_FIELDS = ['httpUrl', 'serverUrl', 'url'];

const KNOWN_TYPE = /^(http|streamablehttp|streamable|sse|remote|stdio|local|ws|websocket)$/;

/** One server of a config file, as it is written there. */
export interface FileEntry {
  name: string;
  fields: Fields;
  /**
   * For a format with field names of its own: gives the entry with those that most clients share.
   * It adds to `dropped` what it reads and then leaves out, and may throw `Skipped`.
   */
  translate?: (fields: Fields, dropped: string[]) => Fields;
  /** Settings elsewhere in the file that concern this server and are not imported. */
  droppedElsewhere?: string[];
  /** Whether a list elsewhere in the file switches it off. */
  switchedOff?: boolean;
  /** The defaults of VS Code's `inputs` that are not passwords, by id. */
  inputs?: Map<string, string>;
}

/** The names and entries of a list of servers. */
export function membersOf(list: unknown): [string, unknown][] {
  if (typeof list === 'object' && !Array.isArray(list)) return new Fields(list).entries;
  throw refused('must list its servers in an object, by name');
}

/** `streamable-http`, `streamableHttp` and `streamable_http` all give `streamablehttp`. */
export function typeKey(type = ''): string {
  return type
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z]/g, '');
}

/** Whether some MCP client gives its entries this `type`. */
export function isKnownType(type: string | undefined): boolean {
  return KNOWN_TYPE.test(typeKey(type));
}
