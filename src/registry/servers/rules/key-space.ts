import type { Settings } from '../../../core/options/settings';

const MAX_KEY_LENGTH = 512;
// Words joined by single marks. With no mark at either end and none doubled, `__` in a variable's
// name can only stand for `:`, so no two keys share a variable; nor can a key be a file path.
const SEGMENT = /^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/;
const TENANT_SEGMENT = /^[A-Za-z0-9]+([_.@-][A-Za-z0-9]+)*$/;

export type KeySpace = Pick<Settings, 'allowedConfigurationPrefix' | 'defaultTenantId'>;

/** What this tenant's keys start with. */
export function keyPrefixOf(tenantId: string, space: KeySpace): string {
  const prefix = space.allowedConfigurationPrefix;
  return tenantId === space.defaultTenantId ? prefix : `${prefix}${tenantId}:`;
}

/** Why this tenant may not name this configuration key, if it may not. */
export function keyProblem(key: string, tenantId: string, space: KeySpace): string | undefined {
  const prefix = space.allowedConfigurationPrefix;
  const segments = key.startsWith(prefix) ? key.slice(prefix.length).split(':') : [];
  const isFlat = segments.length === 1 && tenantId === space.defaultTenantId;

  if (!isFlat && !TENANT_SEGMENT.test(tenantId)) {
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

/** The environment variable that sets a key. */
export function variableFor(key: string): string {
  return key.replaceAll(':', '__');
}
