import { KEY_FIELDS, KEY_MAPS, type McpServerInput } from '../servers/server-definition';

/** A place in a definition that needs a configuration key. The value itself is never kept. */
export type Credential = {
  /** The header, the query parameter, or what the OAuth field holds. */
  name: string;
  field: (typeof KEY_MAPS)[number] | (typeof KEY_FIELDS)[number];
  /** The key that an exported file names. */
  key?: string;
  /** The word before the token in a header, such as `Bearer`. */
  scheme?: string;
  /** True for a plain header whose value an export has hidden. */
  masked?: boolean;
};

/** The server that one entry of a config file describes, with its credentials taken out. */
export interface Draft {
  definition: McpServerInput;
  credentials: Credential[];
  notes: string[];
  /** The names of the settings that have no counterpart here. */
  dropped?: string[];
}

/** Thrown for an entry that cannot be imported. The message never quotes the file. */
export class Skipped extends Error {}
