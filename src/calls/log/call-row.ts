import type { McpCallKind, McpCallOutcome } from '../../core/common/mcp-types';
import type { McpCallContext } from '../../core/options/interceptor';
import { Payload } from './payloads/payloads';

/** A row of the log, as it is sent to the database. The fields from `responseBytes` on are set when the call ends. */
export interface CallRow extends McpCallContext {
  tenantId: string;
  id: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  userId: string;
  /** Left out for a tool, which saves bytes on the commonest kind. */
  kind?: McpCallKind;
  tool: string;
  server: string | null;
  /** Left out unless the server is a personal one. */
  isPersonal?: true;
  approvalId: string | null;
  requestBytes: number;
  client?: string;
  /** The id of the `CallPayloads` row that holds its arguments. `resultIn` is that of its result. */
  argumentsIn?: string;
  /** Set once the row is committed, so that its outcome does not bring it back if it is deleted. */
  isStored?: true;
  responseBytes?: number;
  durationMs?: number;
  outcome?: McpCallOutcome;
  errorCode?: string;
  errorMessage?: string;
  warning?: string;
  resultIn?: string;
}

/** A row on its way to the database, with what is captured of its call at that moment. */
export interface LogEntry {
  row: CallRow;
  payload?: Payload;
}
