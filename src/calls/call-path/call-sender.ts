import { Injectable } from '@nestjs/common';
import { OneTimeApprovals } from '../approvals/one-time-approvals';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { SchemaChecks } from '../../remote/catalog/schemas/schema-checks';
import type { McpCaller } from '../../core/common/caller';
import { neverRan } from '../../core/common/errors';
import type { McpRequestHooks } from '../../core/common/mcp-types';
import { Settings } from '../../core/options/settings';
import type { McpCallAnswer } from './call';
import type { CallArguments } from './call-arguments';
import { cancelled } from '../limits/call-limits';
import { CallLog, endingOf } from '../log/call-log';
import { ToolRunner } from './tool-runner';

/** In milliseconds. A call that a slow policy or database has held up for longer is checked again. */
const MAX_CHECK_AGE = 500;

export interface PermittedCall extends CallArguments {
  caller: McpCaller;
  tool: CatalogTool;
  approvalId: string | null;
  needsSameDefinition: boolean;
  /** When its checks began, by `performance.now()`. */
  checkedAt: number;
  /** Throws unless it is still permitted. */
  checkAgain(): Promise<void>;
}

/** The end of the call path: record the call, send it, record the outcome. */
@Injectable()
export class CallSender {
  constructor(
    private readonly log: CallLog,
    private readonly runner: ToolRunner,
    private readonly schemas: SchemaChecks,
    private readonly approvals: OneTimeApprovals,
    private readonly settings: Settings,
  ) {}

  async send(call: PermittedCall, hooks: McpRequestHooks): Promise<McpCallAnswer> {
    const { caller, tool, args, approvalId } = call;
    const { signal, onProgress, onLog, onElicitation } = hooks;
    const row = this.log.open(caller, tool, call.bytes, approvalId);
    const began = performance.now();
    let isSent = false;
    let responseBytes: number | undefined;
    let replyWarning: string | undefined;
    try {
      await this.log.start(row);
      if (performance.now() - call.checkedAt > MAX_CHECK_AGE) await call.checkAgain();
      if (signal?.aborted) throw cancelled();
      isSent = true;
      const result = await this.runner.run(
        { caller, callId: row.id, tool, args, needsSameDefinition: call.needsSameDefinition },
        {
          timeout: this.settings.toolCallTimeout,
          signal,
          onProgress,
          onLog,
          onElicitation,
          onReplySize: (bytes) => (responseBytes = bytes),
          onWarning: (warning) => (replyWarning = warning),
        },
      );
      responseBytes ??= Buffer.byteLength(JSON.stringify(result));
      const outcome = result.isError ? 'tool_error' : 'ok';
      const warning =
        [replyWarning, this.schemas.resultWarning(tool, result)].filter(Boolean).join(' ') ||
        undefined;
      this.log.end(row, { outcome, responseBytes, warning }, performance.now() - began);
      return { status: 'completed', callId: row.id, result };
    } catch (error) {
      this.log.end(row, endingOf(error), performance.now() - began);
      if (approvalId && (!isSent || neverRan(error))) {
        // If this fails too, the approval stays used and the next call asks again.
        await this.approvals.giveBack(caller.tenantId, approvalId).catch(() => {});
      }
      throw error;
    }
  }
}
