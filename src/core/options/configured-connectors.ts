import { type JsonObject, isObject } from '../common/json/json';
import { spelledAsIn } from '../common/text';
import type { McpConnectorDefinition } from './connector';

/** Turns what configuration holds into a field's value. What it cannot read is left for the field's check. */
type Reader = (value: unknown) => unknown;

const asGiven: Reader = (value) => value;

const flag: Reader = (value) =>
  typeof value === 'string' && /^\s*(true|false)\s*$/i.test(value) ? /true/i.test(value) : value;

/** Variables give a list as text with commas, or as items under their numbers. */
const list: Reader = (value) => {
  if (typeof value === 'string') return value.split(',').flatMap((item) => item.trim() || []);
  return isNumbered(value) ? Object.values(value) : value;
};

const access: Reader = (value) => withFieldsRead(value, { users: list, groups: list });

const identityHeaders: Reader = (value) => {
  if (!isObject(value)) return value;
  const fields = ['tenantId', 'userId', 'role', 'groups'];
  return Object.fromEntries(
    Object.entries(value).map(([header, field]) => [
      header,
      typeof field === 'string' ? spelledAsIn(fields, field) : field,
    ]),
  );
};

const READERS = {
  name: asGiven,
  title: asGiven,
  installed: flag,
  tenantHeaders: list,
  identityHeaders,
  endpoint: asGiven,
  description: asGiven,
  enabled: flag,
  access,
  transport: asGiven,
  sessionScope: asGiven,
  headers: asGiven,
  headerConfigurationKeys: asGiven,
  queryConfigurationKeys: asGiven,
  userHeaders: list,
  requiresApproval: flag,
  approvers: (value) => withFieldsRead(value, { groups: list }),
  pinTools: flag,
  capturePayloads: flag,
  allowedTools: list,
  blockedTools: list,
  forwardMeta: list,
  oauthEnabled: flag,
  oauthAuthorizationMode: asGiven,
  oauthGrantOwner: asGiven,
  oauthClientId: asGiven,
  oauthClientSecretConfigurationKey: asGiven,
  oauthPrivateKeyConfigurationKey: asGiven,
  oauthScopes: asGiven,
  oauthIssuer: asGiven,
  oauthAuthorizationEndpoint: asGiven,
  oauthTokenEndpoint: asGiven,
  oauthResource: flag,
} satisfies Record<keyof McpConnectorDefinition, Reader>;

/**
 * The `connectors` option from its layers of configuration, of which a later one wins. Layers are
 * merged by a connector's number and then by field. Fields' names are read in any letter case, and
 * those of headers and query parameters are kept as they are.
 */
export function readConnectors(...layers: unknown[]): unknown {
  const byNumber: JsonObject = {};
  for (const layer of layers.filter((it) => it !== undefined)) {
    if (!Array.isArray(layer) && !isNumbered(layer)) return layer;
    for (const [number, connector] of Object.entries(layer)) {
      byNumber[number] = merged(byNumber[number], withFieldsRead(connector, READERS));
    }
  }
  return Object.values(byNumber);
}

function withFieldsRead(whole: unknown, readers: Record<string, Reader>): unknown {
  if (!isObject(whole)) return whole;
  const fields = new Map<string, unknown>();
  for (const [written, value] of Object.entries(whole)) {
    const name = spelledAsIn(Object.keys(readers), written);
    const read = Object.hasOwn(readers, name) ? readers[name] : undefined;
    fields.set(name, merged(fields.get(name), (read ?? asGiven)(value)));
  }
  return Object.fromEntries(fields);
}

function merged(earlier: unknown, later: unknown): unknown {
  if (!isObject(earlier) || !isObject(later)) return later;
  const parts = Object.entries(later).map(([name, value]) => [name, merged(earlier[name], value)]);
  return { ...earlier, ...Object.fromEntries(parts) };
}

export function isNumbered(value: unknown): value is JsonObject {
  return isObject(value) && Object.keys(value).every((key) => /^(0|[1-9]\d*)$/.test(key));
}
