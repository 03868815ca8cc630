import { Injectable, Logger } from '@nestjs/common';
import { Batcher } from '../../core/common/batcher';
import type { McpCaller } from '../../core/common/caller';
import { SECOND } from '../../core/common/duration';
import { McpCatalogError, type McpErrorCode, hasCode, messageOf } from '../../core/common/errors';
import type { McpCallOutcome } from '../../core/common/mcp-types';
import { EventBus } from '../../core/events/event-bus';
import { type CatalogTool, serverNameOf } from '../../remote/catalog/catalog-tool';
import { CallRepository, type CallRow } from './call.repository';

/** Outcomes are gathered for this many milliseconds. If the process is killed meanwhile, they read `unknown`. */
const GATHER_TIME = 25;
/** How many outcomes are kept in memory while the database is away. */
const MAX_UNWRITTEN = 100_000;

const OUTCOME_OF: Partial<Record<McpErrorCode, McpCallOutcome>> = {
  server_timeout: 'timeout',
  outcome_unknown: 'unknown',
  cancelled: 'cancelled',
  call_denied: 'denied',
  approval_rejected: 'denied',
};

export type Ending = Pick<CallRow, 'responseBytes' | 'errorCode' | 'warning'> & {
  outcome: McpCallOutcome;
};

export function endingOf(error: unknown): Ending {
  const errorCode = error instanceof McpCatalogError ? error.code : undefined;
  return { outcome: (errorCode && OUTCOME_OF[errorCode]) ?? 'failed', errorCode };
}

/**
 * Writes the record of every call. Calls that start together share one commit. Nobody waits for an
 * outcome to be written, so outcomes go in batches of their own and do not hold up the starts.
 */
@Injectable()
export class CallLog {
  private readonly logger = new Logger('McpCalls');
  private readonly starts = new Batcher<CallRow>((rows) => this.repository.start(rows));
  private readonly ends = new Batcher<CallRow>((rows) => this.writeEnds(rows));
  private unwritten: CallRow[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly repository: CallRepository,
    private readonly events: EventBus,
  ) {}

  open(
    id: string,
    caller: McpCaller,
    tool: CatalogTool,
    requestBytes: number,
    approvalId: string | null,
  ): CallRow {
    return {
      tenantId: caller.tenantId,
      id,
      startedAt: Date.now(),
      userId: caller.userId,
      tool: tool.name,
      server: serverNameOf(tool),
      approvalId,
      requestBytes,
      responseBytes: undefined,
      durationMs: undefined,
      outcome: undefined,
      errorCode: undefined,
      warning: undefined,
    };
  }

  /** Resolves once the row is committed. Only then may the call be sent. */
  start(row: CallRow): Promise<void> {
    return this.starts.add(row);
  }

  /** Notes the outcome, which is written shortly after. */
  end(row: CallRow, ending: Ending, elapsed: number): void {
    const durationMs = Math.round(elapsed * 10) / 10;
    row.durationMs = durationMs;
    row.outcome = ending.outcome;
    row.responseBytes = ending.responseBytes;
    row.errorCode = ending.errorCode;
    row.warning = ending.warning;
    this.writeLater(row, GATHER_TIME);
    const { tenantId, userId, id: callId, tool, server } = row;
    const { outcome } = ending;
    this.events.emit('call.finished', {
      tenantId,
      userId,
      callId,
      tool,
      server,
      outcome,
      durationMs,
    });
  }

  /** Resolves when all that has ended so far is written, or cannot be for now. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const row of this.unwritten) void this.ends.add(row);
    this.unwritten = [];
    return this.ends.drain();
  }

  private writeLater(row: CallRow, delay: number): void {
    if (this.unwritten.length < MAX_UNWRITTEN) this.unwritten.push(row);
    this.timer ??= setTimeout(() => void this.flush(), delay).unref();
  }

  private async writeEnds(rows: CallRow[]): Promise<void> {
    try {
      await this.repository.end(rows);
    } catch (error) {
      if (hasCode(error, 'unavailable')) for (const row of rows) this.writeLater(row, SECOND);
      else this.logger.error(`The call log could not be written: ${messageOf(error)}`);
    }
  }
}
