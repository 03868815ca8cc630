import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'safe-stable-stringify';
import { uuidv7 } from 'uuidv7';
import { type JsonObject, contentHash, isObject } from '../../core/common/json/json';
import { definitionForAdmins } from './present-server';
import { isEnteredKey } from './rules/key-space';
import { FIELDS, type McpServerDefinition } from './server-definition';
import { type Server, ServerKey, fieldsOf, isPersonal } from './server.entity';

type Field = keyof McpServerDefinition;

/**
 * Stored rules hold hashes that cover these fields even at their defaults. Never add to this list:
 * any other field counts only where it is set, so that a new one leaves those hashes as they are.
 */
const ALWAYS_HASHED: Field[] = [
  'endpoint',
  'transport',
  'headers',
  'headerConfigurationKeys',
  'queryConfigurationKeys',
  'oauthEnabled',
  'oauthAuthorizationMode',
  'oauthGrantOwner',
  'oauthClientId',
  'oauthClientSecretConfigurationKey',
  'oauthPrivateKeyConfigurationKey',
  'oauthScopes',
];

/**
 * A hash of which server this is and how it is reached. Unlike `connectionId`, it stays the same
 * when the server is disabled and enabled again, and when a key is entered anew.
 */
export function destinationOf({ id, definition }: Server): string {
  const hashed = (Object.keys(FIELDS) as Field[]).filter(
    (field) =>
      FIELDS[field].changesDestination &&
      (ALWAYS_HASHED.includes(field) ||
        !isDeepStrictEqual(definition[field], FIELDS[field].default)),
  );
  const valueOf = (field: Field) =>
    field.includes('ConfigurationKey') ? withoutEnteredNames(definition[field]) : definition[field];
  return contentHash([id, Object.fromEntries(hashed.map((field) => [field, valueOf(field)]))]);
}

function withoutEnteredNames(value: unknown): unknown {
  if (!isObject(value)) return typeof value === 'string' && isEnteredKey(value) ? 'entered' : value;
  return Object.fromEntries(
    Object.entries(value).map(([name, key]) => [name, withoutEnteredNames(key)]),
  );
}

export function newServer(
  { tenantId, userId, name }: ServerKey,
  definition: McpServerDefinition,
): Server {
  const now = new Date();
  return {
    id: uuidv7(),
    tenantId,
    userId,
    name,
    definition,
    disabledBy: null,
    connector: null,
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
  const keepsConnection = changed.every(
    (field) => field !== 'enabled' && !FIELDS[field].changesDestination,
  );
  return {
    ...fieldsOf(server),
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
    const all = { ...definitionForAdmins(server), headers: Object.keys(server.definition.headers) };
    return fields ? Object.fromEntries(fields.map((field) => [field, all[field]])) : all;
  };
  const fields = before && after && changedFields(before.definition, after.definition);
  const server = after ?? before;
  const replacedHeaders = before && after ? replacedHeadersOf(before, after) : [];
  return {
    before: shown(before, fields),
    after: shown(after, fields),
    ...(replacedHeaders.length > 0 && { replacedHeaders }),
    ...(server && isPersonal(server) && { owner: server.userId }),
  };
}

/** The plain headers that kept their names and got other values. */
function replacedHeadersOf(before: Server, after: Server): string[] {
  const old = new Map(Object.entries(before.definition.headers));
  return Object.entries(after.definition.headers)
    .filter(([name, value]) => old.has(name) && old.get(name) !== value)
    .map(([name]) => name);
}

export function changedFields(before: McpServerDefinition, after: McpServerDefinition): Field[] {
  const fields = Object.keys(after) as Field[];
  return fields.filter((field) => stringify(before[field]) !== stringify(after[field]));
}
