import type { McpCallContext } from './interceptor';

/** The address of the host's own page for an approval. */
export type McpApprovalUrl = (approval: {
  id: string;
  tenantId: string;
  /** The user who asked. */
  userId: string;
  tool: string;
  server: string | null;
  context: McpCallContext;
}) => string;
