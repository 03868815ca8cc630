/** Each role includes the ones before it. */
export const ROLES = ['reader', 'agent', 'operator', 'admin'] as const;

/** What a caller may do, from `reader` (the least) to `admin`. */
export type McpRole = (typeof ROLES)[number];

/** Who is asking. Ids are opaque and case-sensitive. */
export interface McpCaller {
  /** The tenant whose servers, tools and records the caller works with. */
  tenantId: string;
  /** Approvals and personal sign-ins belong to this user. */
  userId: string;
  role: McpRole;
  /** Confines the caller to the tools and resources of this stored toolset. */
  toolset?: string;
  /** Opaque names of the groups that the user is in, which a server's `access` may name. */
  groups?: readonly string[];
}

/** Stands for the tenant in the rows and events of what the host shares with all tenants. */
export const HOST = '';
