import { stringify } from 'safe-stable-stringify';
import { uuidv7 } from 'uuidv7';
import { type JsonObject, contentHash } from '../../core/common/json/json';
import type { McpServerDefinition } from './server-definition';
import type { Server } from './server.entity';

type Field = keyof McpServerDefinition;

/** A change to any other field is a change to how the server is reached. */
const KEEPS_CONNECTION: Field[] = [
  'description',
  'sessionScope',
  'requiresApproval',
  'pinTools',
  'allowedTools',
  'blockedTools',
];

/** Names one server as reached in one way. Unlike `connectionId`, it outlasts a spell disabled. */
export function destinationOf({ id, definition }: Server): string {
  const ignored: string[] = [...KEEPS_CONNECTION, 'enabled'];
  return contentHash([
    id,
    Object.fromEntries(Object.entries(definition).filter(([field]) => !ignored.includes(field))),
  ]);
}

export function newServer(tenantId: string, name: string, definition: McpServerDefinition): Server {
  const now = new Date();
  return {
    id: uuidv7(),
    tenantId,
    name,
    definition,
    connectionId: uuidv7(),
    pinnedListHash: null,
    version: 1,
    createdAt: now,
    updatedAt: now,
  };
}

/** The next version of a server, or the same object if nothing differs. */
export function revise(server: Server, definition: McpServerDefinition): Server {
  const changed = changedFields(server.definition, definition);
  if (changed.length === 0) return server;
  const keepsConnection = changed.every((field) => KEEPS_CONNECTION.includes(field));
  return {
    // oxlint-disable-next-line typescript/no-misused-spread -- the entity is plain data
    ...server,
    definition,
    connectionId: keepsConnection ? server.connectionId : uuidv7(),
    version: server.version + 1,
    updatedAt: new Date(),
  };
}

/** For the audit trail, which holds the names of plain headers and never their values. */
export function describeChange(before?: Server, after?: Server): JsonObject {
  const shown = (server: Server | undefined, fields?: Field[]) => {
    if (!server) return null;
    const all = { ...server.definition, headers: Object.keys(server.definition.headers) };
    return fields ? Object.fromEntries(fields.map((field) => [field, all[field]])) : all;
  };
  const fields = before && after && changedFields(before.definition, after.definition);
  return { before: shown(before, fields), after: shown(after, fields) };
}

export function changedFields(before: McpServerDefinition, after: McpServerDefinition): Field[] {
  const fields = Object.keys(after) as Field[];
  return fields.filter((field) => stringify(before[field]) !== stringify(after[field]));
}
