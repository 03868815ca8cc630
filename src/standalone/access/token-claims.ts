import { type McpCaller, ROLES } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';

export interface ClaimNames {
  /** Without one, every token belongs to the default tenant. */
  tenantClaim?: string;
  userClaim: string;
  roleClaim: string;
  groupsClaim: string;
  toolsetClaim?: string;
}

/** The caller that a verified token stands for. A missing claim never falls back to a default. */
export function callerFrom(
  claims: JsonObject,
  names: ClaimNames,
  defaultTenant: string,
): McpCaller {
  const text = (name: string) => {
    const value = claim(claims, name);
    if (isIdentifier(value)) return String(value);
    throw new McpCatalogError('unauthenticated', `The token needs a "${name}" claim of one value.`);
  };
  const { tenantClaim, userClaim, roleClaim, groupsClaim, toolsetClaim } = names;
  const tenantId = tenantClaim ? text(tenantClaim) : defaultTenant;
  const userId = text(userClaim);
  const isConfined = toolsetClaim && claim(claims, toolsetClaim) !== undefined;

  const held = claim(claims, roleClaim);
  const words = (typeof held === 'string' ? held.split(' ') : [held].flat()).map((word) =>
    typeof word === 'string' ? word.toLowerCase() : '',
  );
  const role = ROLES.findLast((name) => words.includes(name));
  if (!role) {
    const message = `The token's "${roleClaim}" claim names none of ${ROLES.join(', ')}.`;
    throw new McpCatalogError('forbidden', message);
  }
  const toolset = isConfined ? text(toolsetClaim) : undefined;
  return { tenantId, userId, role, toolset, groups: groupsIn(claim(claims, groupsClaim)) };
}

/** One string is one group, since a group's name may hold spaces and commas. */
function groupsIn(value: unknown): string[] | undefined {
  const groups = [value].flat().filter(isIdentifier).map(String);
  return groups.length > 0 ? groups : undefined;
}

function isIdentifier(value: unknown): boolean {
  return (typeof value === 'string' && value !== '') || Number.isSafeInteger(value);
}

/** A name may hold dots, as `https://example.com/roles` does, or be a path: `realm_access.roles`. */
function claim(claims: JsonObject, name: string): unknown {
  const path = Object.hasOwn(claims, name) ? [name] : name.split('.');
  return path.reduce<unknown>(
    (value, part) => (isObject(value) && Object.hasOwn(value, part) ? value[part] : undefined),
    claims,
  );
}
