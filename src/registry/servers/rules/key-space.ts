import { hash } from 'node:crypto';
import type { Settings } from '../../../core/options/settings';

export const MAX_KEY_LENGTH = 512;
// Words joined by single marks. With no mark at either end and none doubled, `__` in a variable's
// name can only stand for `:`, so no two keys share a variable; nor can a key be a file path.
const SEGMENT = /^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/;
const TENANT_SEGMENT = /^[A-Za-z0-9]+([_.@-][A-Za-z0-9]+)*$/;

/** Where the keys of the host's connectors are. */
const CONNECTOR_PREFIX = 'Tracon:McpConnectors:';

export type KeySpace = Pick<Settings, 'allowedConfigurationPrefix' | 'defaultTenantId'>;

/** What this tenant's keys start with. */
export function keyPrefixOf(tenantId: string, space: KeySpace): string {
  const prefix = space.allowedConfigurationPrefix;
  return tenantId === space.defaultTenantId ? prefix : `${prefix}${tenantId}:`;
}

/** Why this tenant may not name this configuration key, if it may not. */
export function keyProblem(key: string, tenantId: string, space: KeySpace): string | undefined {
  if (isConnectorKey(key)) return 'must not be a key of the application itself';
  const prefix = space.allowedConfigurationPrefix;
  const segments = key.startsWith(prefix) ? key.slice(prefix.length).split(':') : [];
  const isFlat = segments.length === 1 && tenantId === space.defaultTenantId;

  if (!isFlat && !hasKeySpace(tenantId)) {
    return 'cannot be used: only a tenant id of letters and digits, joined by single _ - . or @, has configuration keys';
  }
  if (!isFlat && (segments.length < 2 || segments[0] !== tenantId)) {
    const example = `${keyPrefixOf(tenantId, space)}Name`;
    return `must be the name of a configuration key of this tenant, such as ${example} (letter case counts), not a value`;
  }
  const names = isFlat ? segments : segments.slice(1);
  if (key.length > MAX_KEY_LENGTH || !names.every((name) => SEGMENT.test(name))) {
    return `must end in a name of letters and digits, joined by single _ or -, within ${MAX_KEY_LENGTH} characters`;
  }
  return undefined;
}

/** Whether this tenant can name configuration keys at all. One that cannot enters its keys. */
export function canNameKeys(tenantId: string, space: KeySpace): boolean {
  return tenantId === space.defaultTenantId || hasKeySpace(tenantId);
}

function hasKeySpace(tenantId: string): boolean {
  return TENANT_SEGMENT.test(tenantId);
}

/** In any letter case, since some sources of configuration ignore it. */
export function isConnectorKey(key: string): boolean {
  return key.toLowerCase().startsWith(CONNECTOR_PREFIX.toLowerCase());
}

/** Why a connector may not name this key, if it may not. A tenant could name any other. */
export function connectorKeyProblem(key: string): string | undefined {
  const names = key.startsWith(CONNECTOR_PREFIX)
    ? key.slice(CONNECTOR_PREFIX.length).split(':')
    : [''];
  if (key.length <= MAX_KEY_LENGTH && names.every((name) => SEGMENT.test(name))) return undefined;
  return `must be the name of a configuration key such as ${CONNECTOR_PREFIX}product:Token, not a value`;
}

/** What a message calls a key. Tenants read messages, and must not learn the names of the host's keys. */
export function describeKey(key: string): string {
  if (isConnectorKey(key)) return "the connector's key";
  return isEnteredKey(key) ? 'the entered key' : key;
}

/** Whether we made this key up for a value in the secret store. */
export function isEnteredKey(key: string): boolean {
  return /:Entered:[\da-f]{48}$/.test(key);
}

/** The environment variable that sets a key. */
export function variableFor(key: string): string {
  return key.replaceAll(':', '__');
}

/** The part of an entered key that says whose it is. An id that cannot stand in a key is replaced by its hash. */
export function enteredMarkOf(tenantId: string): string {
  const fits = hasKeySpace(tenantId) && tenantId.length <= 64;
  return `:${fits ? tenantId : hash('sha256', tenantId).slice(0, 32)}:Entered:`;
}
