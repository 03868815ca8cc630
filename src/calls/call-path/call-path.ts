import { Injectable } from '@nestjs/common';
import { DAY, parseDuration } from '../../core/common/duration';
import { cancelled, hasCode, invalid, neverRan } from '../../core/common/errors';
import type { McpToolResult } from '../../core/common/mcp-types';
import { ChangeFeed } from '../../core/events/change-feed';
import { leaseOf } from '../../core/memory/counted-arguments';
import { HEAVY_SIZE } from '../../core/memory/heavy-work';
import { heldSize } from '../../core/memory/held-size';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { SchemaChecks } from '../../remote/catalog/schemas/schema-checks';
import type { McpApproval } from '../approvals/approval';
import type { Permission } from '../approvals/approval-gate';
import { ApprovalWaiters } from '../approvals/approval-waiters';
import { CallLimits } from '../limits/call-limits';
import { OpenCalls } from '../limits/open-calls';
import { CallLog } from '../log/call-log';
import type { McpCallOptions } from './call';
import type {
  CallAddress,
  CallContext,
  CallRequest,
  CallResult,
  CallResults,
} from './call-context';
import { CallFinder } from './call-finder';
import { CallPermissions } from './call-permissions';
import { CallRecorder } from './call-recorder';
import { CallSender } from './call-sender';

/** In milliseconds. A call that is held up for longer between its checks and its sending is checked again. */
const MAX_CHECK_AGE = 500;

/** About what an open call holds of the heap beside its arguments, in bytes. */
const CALL_SIZE = 8 * 1024;

type CallAnswer<Result> =
  | { status: 'completed'; callId: string; result: Result }
  | { status: 'approval_required'; approval: McpApproval };

/**
 * The one way to a tool, resource, prompt or completion, whichever interface asks. `attempt` and
 * `recordAndSend` hold the stages, in order.
 */
@Injectable()
export class CallPath {
  constructor(
    private readonly openCalls: OpenCalls,
    private readonly finder: CallFinder,
    private readonly schemas: SchemaChecks,
    private readonly limits: CallLimits,
    private readonly permissions: CallPermissions,
    private readonly waiters: ApprovalWaiters,
    private readonly log: CallLog,
    private readonly sender: CallSender,
    private readonly feed: ChangeFeed,
    private readonly memory: MemoryBudget,
  ) {}

  /** Makes a call, and tries it again whenever an approval that it waits for has ended. */
  async call<Kind extends CallAddress['kind']>(
    request: CallRequest & { address: { kind: Kind } },
  ): Promise<CallAnswer<CallResults[Kind]>> {
    const { tenantId } = request.caller;
    const { signal, waitForApproval, onApprovalRequired } = request.options;
    const { closing } = this.openCalls;
    const waitUntil = waitForApproval ? Date.now() + waitingTime(waitForApproval) : 0;
    this.openCalls.add(tenantId);
    const counted = leaseOf(request.args);
    const lease = counted?.retain() ?? this.memory.lease(tenantId);
    try {
      const room = lease === counted ? undefined : lease.reserve(CALL_SIZE + request.argumentSize);
      if (room) await room;
      let answer = await this.attemptTwice(request, { isRepeat: false });
      while (answer.status === 'approval_required' && Date.now() < waitUntil) {
        const { approval } = answer;
        onApprovalRequired?.(approval);
        const time = Math.min(waitUntil, Date.parse(approval.expiresAt)) - Date.now();
        await this.waiters.wait(
          tenantId,
          approval.id,
          time,
          signal ? [signal, closing] : [closing],
        );
        if (closing.aborted) break;
        answer = await this.attemptTwice(request, { isRepeat: true });
      }
      return answer as CallAnswer<CallResults[Kind]>;
    } finally {
      lease.release();
      this.openCalls.remove(tenantId);
    }
  }

  /** The approval that a tool call would wait for, if any. It stops before the call is counted or sent. */
  async requestApproval(request: CallRequest): Promise<McpApproval | undefined> {
    const call = await this.finder.find(request);
    await this.checkArguments(call);
    return this.permissions.request(call);
  }

  /** A call whose tool turns out to have changed before it is sent goes through the stages once more. */
  private attemptTwice(request: CallRequest, kind: { isRepeat: boolean }) {
    return this.attempt(request, kind).catch(async (error: unknown) => {
      if (!hasCode(error, 'tool_changed')) throw error;
      // Another replica may have been the first to record the change.
      await this.feed.catchUp();
      return this.attempt(request, { isRepeat: true });
    });
  }

  private async attempt(
    request: CallRequest,
    { isRepeat }: { isRepeat: boolean },
  ): Promise<CallAnswer<CallResult>> {
    const { caller, options } = request;
    if (options.signal?.aborted) throw cancelled();

    // 1. Find the target, within the caller's restriction.
    let call = await this.finder.find(request);
    // 2. Check the arguments.
    const checking = this.checkArguments(call);
    if (checking) await checking;
    // 3. Count the call against the rates, and wait for a place at its server.
    if (!isRepeat) await this.limits.spend(caller.tenantId, call.target.source?.server.id);
    const lane = laneOf(call);
    const turn = this.limits.enter(lane, options.signal);
    if (turn) await turn;
    try {
      // Anything may have changed during that wait.
      if (turn) await this.checkArguments((call = await this.finder.find(request)));
      // 4. Apply the policy, the rules and approval.
      if (request.argumentSize >= HEAVY_SIZE) await this.turnFor(request);
      const permission = await this.permissions.obtain(call).catch((error: unknown) => {
        if (hasCode(error, 'call_denied', 'approval_rejected'))
          new CallRecorder(this.log, call, null).fail(error);
        throw error;
      });
      if ('pending' in permission)
        return { status: 'approval_required', approval: permission.pending };
      return await this.recordAndSend(call, permission);
    } finally {
      this.limits.leave(lane);
    }
  }

  private async recordAndSend(
    call: CallContext,
    permission: Permission,
  ): Promise<CallAnswer<CallResult>> {
    const { request, target } = call;
    const record = new CallRecorder(this.log, call, permission.approvalId);
    let checkedAt = call.foundAt;
    // True for as long as the server certainly has not got the call.
    let isUnsent = true;
    const checkAgain = async () => {
      isUnsent = true;
      const now = await this.finder.find(request);
      await this.permissions.confirm(permission, call, now);
      checkedAt = now.foundAt;
      isUnsent = false;
    };
    // A slow policy, commit or handshake must not let a call outlive its permission.
    const beforeSend = () =>
      performance.now() - checkedAt > MAX_CHECK_AGE ? checkAgain() : undefined;
    try {
      // 5. Record the call, before anything is sent.
      await record.start();
      if (request.argumentSize >= HEAVY_SIZE) await this.turnFor(request);

      if (request.options.signal?.aborted) throw cancelled();
      // 6. Send it. The result comes back scrubbed of our credentials.
      isUnsent = false;
      const result = await this.sender.send(call, permission, record, beforeSend);
      // 7. Record the outcome.
      if (target.kind === 'tool') {
        const warning = this.schemas.resultWarning(
          request.caller.tenantId,
          target.tool,
          result as McpToolResult,
        );
        record.warn(
          warning instanceof Promise ? await this.holding(request, result, warning) : warning,
        );
      }
      record.succeed(result);
      return { status: 'completed', callId: record.callId, result };
    } catch (error) {
      record.fail(error);
      if (isUnsent || neverRan(error)) await this.permissions.giveBack(permission, call);
      throw error;
    }
  }

  /** A result that has to wait for something counts against its tenant's share until then. */
  private holding<Value>({ caller }: CallRequest, result: CallResult, waiting: Promise<Value>) {
    const lease = this.memory.lease(caller.tenantId);
    lease.charge(heldSize(result));
    return waiting.finally(() => setImmediate(() => lease.release()));
  }

  /** Hashing or writing large arguments holds the event loop, so it waits its turn. */
  private turnFor({ caller, argumentSize }: CallRequest) {
    return this.memory.turn(caller.tenantId, argumentSize);
  }

  /** A prompt's arguments are checked when it is sent, since that takes the server's list of prompts. */
  private checkArguments({ request, target }: CallContext): Promise<void> | undefined {
    if (target.kind !== 'tool') return undefined;
    return this.schemas.checkArguments(request.caller.tenantId, target.tool, request.args);
  }
}

/** Each server has one queue for tool calls and one for the rest. A tenant's code tools share one. */
function laneOf({ request, target }: CallContext): string {
  if (!target.source) return `code:${request.caller.tenantId}`;
  const { id } = target.source.server;
  return target.kind === 'tool' ? id : `requests:${id}`;
}

function waitingTime(wait: NonNullable<McpCallOptions['waitForApproval']>): number {
  const time = wait === true ? DAY : parseDuration(wait);
  if (time >= 0) return time;
  throw invalid([{ field: 'waitForApproval', message: 'must be true, false or a duration' }]);
}
