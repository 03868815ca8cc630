import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { cancelled, hasCode, neverRan } from '../../core/common/errors';
import type { McpToolResult } from '../../core/common/mcp-types';
import { HEAVY_SIZE } from '../../core/memory/heavy-work';
import { heldSize } from '../../core/memory/held-size';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { McpCall } from '../../core/options/interceptor';
import { SchemaChecks } from '../../remote/catalog/schemas/schema-checks';
import { GivenLinks } from '../../remote/resources/given-links';
import type { Permission } from '../approvals/approval-gate';
import { CallLog } from '../log/call-log';
import type { QuotaCounter } from '../log/quota-counters';
import { Quotas } from '../quotas/quotas';
import type { CallContext, CallResult } from './call-context';
import { CallFinder } from './call-finder';
import { CallPermissions } from './call-permissions';
import { CallRecorder, REFUSALS } from './call-recorder';
import { CallSender } from './call-sender';
import { Interceptors } from './interceptors';
import { RefusedCalls } from './refused-calls';

/** In milliseconds. A call that is held up for longer between its checks and its sending is checked again. */
const MAX_CHECK_AGE = 500;

/** In bytes. A smaller result fits in the memory that is reserved for every open call. */
const LARGE_RESULT = 4096;

/** The stages of a call that has its permission. */
@Injectable()
export class CallRunner {
  constructor(
    private readonly finder: CallFinder,
    private readonly permissions: CallPermissions,
    private readonly quotas: Quotas,
    private readonly log: CallLog,
    private readonly refused: RefusedCalls,
    private readonly sender: CallSender,
    private readonly schemas: SchemaChecks,
    private readonly interceptors: Interceptors,
    private readonly links: GivenLinks,
    private readonly memory: MemoryBudget,
  ) {}

  /** `shown` is the call as the interceptors have left it, if there are any. */
  async run(
    call: CallContext,
    permission: Permission,
    shown?: McpCall,
  ): Promise<{ callId: string; result: CallResult }> {
    const { request, target } = call;
    const { caller } = request;
    const server = target.source?.server;
    const record = new CallRecorder(this.log, {
      request,
      server,
      approvalId: permission.approvalId,
    });
    let spent: QuotaCounter[] = [];
    let checkedAt = call.foundAt;
    // `unsent` for as long as the server certainly has not got the call.
    let stage = 'unsent' as 'unsent' | 'sending' | 'answered';
    const checkAgain = async () => {
      stage = 'unsent';
      const now = await this.finder.find(request);
      await this.permissions.confirm(permission, call, now);
      checkedAt = now.foundAt;
      stage = 'sending';
    };
    // A slow policy, commit or handshake must not let a call outlive its permission.
    const beforeSend = () =>
      performance.now() - checkedAt > MAX_CHECK_AGE ? checkAgain() : undefined;
    try {
      this.sender.warm(call);
      // 1. Count it and record it, in one commit and before anything is sent.
      const found = target.kind === 'completion' ? [] : this.quotas.countersFor(caller, server);
      const counters = found instanceof Promise ? await found : found;
      await record.start(request.args, counters);
      spent = counters;
      if (request.argumentSize >= HEAVY_SIZE)
        await this.memory.turn(caller.tenantId, request.argumentSize);
      if (request.options.signal?.aborted) throw cancelled();
      // 2. Send it. The result comes back scrubbed of our credentials.
      stage = 'sending';
      let result = await this.sender.send(call, permission, record, beforeSend);
      stage = 'answered';
      if (target.kind === 'tool') {
        const warning = this.schemas.resultWarning(
          caller.tenantId,
          target.tool,
          result as McpToolResult,
        );
        record.warn(
          warning instanceof Promise ? await this.holding(caller, result, warning) : warning,
        );
      }
      // 3. Let the interceptors change or withhold it.
      if (shown) {
        const changing = this.interceptors.after(shown, result);
        result = await ((record.responseBytes ?? 0) < LARGE_RESULT
          ? changing
          : this.holding(caller, result, changing));
      }
      const noting = target.source && this.links.note(caller, target.source, result);
      if (noting) await this.holding(caller, result, noting);
      // 4. Record the outcome.
      record.succeed(result);
      return { callId: record.callId, result };
    } catch (error) {
      if (hasCode(error, 'quota_exceeded')) this.refused.record({ request, server }, error);
      else record.fail(error, stage === 'answered');
      if (
        stage === 'unsent' ||
        (stage === 'sending' && (neverRan(error) || hasCode(error, ...REFUSALS)))
      ) {
        await Promise.all([this.permissions.giveBack(permission, call), this.quotas.refund(spent)]);
      }
      throw error;
    }
  }

  /** A result that has to wait for something counts against its tenant's share until then. */
  private holding<Value>({ tenantId }: McpCaller, result: CallResult, waiting: Promise<Value>) {
    const lease = this.memory.lease(tenantId);
    lease.charge(heldSize(result));
    return waiting.finally(() => setImmediate(() => lease.release()));
  }
}
