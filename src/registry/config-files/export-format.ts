import { isDeepStrictEqual } from 'node:util';
import { type JsonObject, isObject } from '../../core/common/json/json';
import {
  DEFAULTS,
  KEY_FIELDS,
  KEY_MAPS,
  type McpServerDefinition,
} from '../servers/server-definition';
import type { Credential, Draft } from './draft';
import { textOf } from './fields';

export const EXPORT_FIELD = 'mcpCatalog';

/** A server as MCP clients write one, and in `mcpCatalog` what only this catalog understands. */
export interface McpExportedServer {
  type: 'http' | 'sse';
  url: string;
  /** Every value is `***`. */
  headers?: Record<string, string>;
  /** The other fields of the definition, where they differ from their defaults. */
  mcpCatalog: Partial<McpServerDefinition>;
}

export interface McpConfigFile {
  mcpServers: Record<string, McpExportedServer>;
}

export function exportServer(server: McpServerDefinition): McpExportedServer {
  const fields = Object.keys(DEFAULTS) as (keyof typeof DEFAULTS)[];
  const changed = fields.filter((field) => !isDeepStrictEqual(server[field], DEFAULTS[field]));
  const { headers, ...mcpCatalog }: Partial<McpServerDefinition> = Object.fromEntries(
    changed.map((field) => [field, server[field]]),
  );
  const type = server.transport === 'Sse' ? 'sse' : 'http';
  return { type, url: server.endpoint, ...(headers && { headers }), mcpCatalog };
}

/** An exported entry is a whole definition. The rules on saving check its fields. */
export function readExported(endpoint: string, fields: JsonObject): Draft {
  const inMaps = KEY_MAPS.flatMap((field) =>
    Object.entries(isObject(fields[field]) ? fields[field] : {}).map(([name, key]): Credential => ({
      field,
      name,
      key: textOf(key),
    })),
  );
  const single = KEY_FIELDS.filter((field) => fields[field]).map((field): Credential => ({
    field,
    name: field.replace(/^oauth|ConfigurationKey$/g, ''),
    key: textOf(fields[field]),
  }));
  return {
    definition: { ...DEFAULTS, ...withoutEnteredValues(fields), endpoint, headers: {} },
    credentials: [...inMaps, ...single],
    notes: [
      ...(fields.requiresApproval === false ? ['Its tools run without approval.'] : []),
      ...(fields.sessionScope === 'Shared' ? ['All users share one session with it.'] : []),
      ...(Array.isArray(fields.forwardMeta) && fields.forwardMeta.length > 0
        ? ["It gets some keys of its callers' _meta."]
        : []),
    ],
  };
}

/** An import stores no value from a file, whatever field it stands in. */
function withoutEnteredValues({
  secretHeaders: _h,
  secretQuery: _q,
  oauthClientSecret: _s,
  ...fields
}: JsonObject): JsonObject {
  return fields;
}
