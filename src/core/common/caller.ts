/** Each role includes the ones before it. */
export const ROLES = ['reader', 'agent', 'operator', 'admin'] as const;

export type McpRole = (typeof ROLES)[number];

/** Who is asking. Ids are opaque and case-sensitive. */
export interface McpCaller {
  tenantId: string;
  userId: string;
  role: McpRole;
  /** Confines the caller to the tools and resources of this stored toolset. */
  toolset?: string;
}
