import { type McpCaller, type McpRole, ROLES } from '../common/caller';
import { McpCatalogError } from '../common/errors';
import { isText } from '../common/validation';

const MAX_ID_LENGTH = 256;
const MAX_GROUPS = 2000;

export function hasRole(caller: McpCaller, role: McpRole): boolean {
  // A confined caller with more rights could edit its own toolset, or look beyond it.
  const ceiling = caller.toolset === undefined ? Infinity : ROLES.indexOf('agent');
  return (
    ROLES.includes(role) && Math.min(ROLES.indexOf(caller.role), ceiling) >= ROLES.indexOf(role)
  );
}

/** Throws unless the caller has valid ids and this role. Every service method calls it first, so that no query runs without a tenant. */
export function requireRole(caller: McpCaller, role: McpRole): void {
  if (!isId(caller?.tenantId) || !isId(caller.userId)) {
    throw new McpCatalogError(
      'unauthenticated',
      `The caller needs a tenantId and a userId, each a string of 1 to ${MAX_ID_LENGTH} characters.`,
    );
  }
  if (caller.groups !== undefined && !isGroupList(caller.groups)) {
    throw new McpCatalogError(
      'unauthenticated',
      `The caller's groups must be a list of at most ${MAX_GROUPS} strings.`,
    );
  }
  if (hasRole(caller, role)) return;
  const lacks = ROLES.includes(caller.role)
    ? `the caller is ${caller.toolset === undefined ? caller.role : 'confined to a toolset'}`
    : `the caller's role is not one of ${ROLES.join(', ')}`;
  throw new McpCatalogError('forbidden', `This needs the ${role} role, and ${lacks}.`);
}

/** What `isId` demands, for the OpenAPI document. */
export const ID_LIMITS = { minLength: 1, maxLength: MAX_ID_LENGTH };

export function isId(value: unknown): value is string {
  return isText(value, MAX_ID_LENGTH) && value !== '';
}

function isGroupList(groups: unknown): boolean {
  return (
    Array.isArray(groups) &&
    groups.length <= MAX_GROUPS &&
    groups.every((group) => typeof group === 'string')
  );
}
