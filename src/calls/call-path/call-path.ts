import { Injectable } from '@nestjs/common';
import { DAY, parseDuration } from '../../core/common/duration';
import { cancelled, hasCode, invalid } from '../../core/common/errors';
import { tell } from '../../core/common/tell';
import { ChangeFeed } from '../../core/events/change-feed';
import { leaseOf } from '../../core/memory/counted-arguments';
import { HEAVY_SIZE } from '../../core/memory/heavy-work';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { McpCall } from '../../core/options/interceptor';
import type { McpApproval } from '../approvals/approval';
import { ApprovalWaiters } from '../approvals/approval-waiters';
import type { McpChatAnswer } from '../approvals/chat-approvals';
import { CallLimits } from '../limits/call-limits';
import { OpenCalls } from '../limits/open-calls';
import { ArgumentChecks } from './argument-checks';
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
import { CallRunner } from './call-runner';
import { CallSender } from './call-sender';
import { Interceptors } from './interceptors';
import { RefusedCalls } from './refused-calls';

/** About what an open call holds of the heap beside its arguments, in bytes. */
const CALL_SIZE = 8 * 1024;

type CallAnswer<Result> =
  | { status: 'completed'; callId: string; result: Result }
  | { status: 'approval_required'; approval: McpApproval };

/**
 * The one way to a tool, resource, prompt or completion, whichever interface asks. `attempt`
 * holds the stages, in order.
 */
@Injectable()
export class CallPath {
  constructor(
    private readonly openCalls: OpenCalls,
    private readonly finder: CallFinder,
    private readonly argumentChecks: ArgumentChecks,
    private readonly limits: CallLimits,
    private readonly permissions: CallPermissions,
    private readonly waiters: ApprovalWaiters,
    private readonly interceptors: Interceptors,
    private readonly refused: RefusedCalls,
    private readonly runner: CallRunner,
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
        tell(onApprovalRequired, approval);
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
    const call = await this.asItWouldBeSent(request);
    const approval = await this.permissions.request(call);
    if (approval) this.sender.prepare(call);
    return approval;
  }

  /** Takes the caller's answer to what `requestApproval` asked. */
  async answerApproval(request: CallRequest, answer: McpChatAnswer) {
    return this.permissions.answer(await this.asItWouldBeSent(request), answer);
  }

  /** The call after its checks and the interceptors. Rules and approval have not been applied. */
  async asItWouldBeSent(request: CallRequest): Promise<CallContext> {
    const call = await this.argumentChecks.check(await this.finder.find(request));
    return this.interceptors.areSet ? (await this.interceptors.before(call)).call : call;
  }

  /** Records a call whose arguments could not be read, so that it never entered the stages. */
  recordUnreadable(request: CallRequest, error: unknown): void {
    this.refused.record({ request, isUnchecked: this.interceptors.areSet }, error);
  }

  /** A call whose tool turns out to have changed before it is sent goes through the stages once more. */
  private attemptTwice(request: CallRequest, first: { isRepeat: boolean }) {
    return this.attempt(request, first).catch(async (error: unknown) => {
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
    let call: CallContext | undefined;
    let shown: McpCall | undefined;
    let lane: string | undefined;
    try {
      let permission;
      try {
        // 1. Find the target, among what the caller may use.
        call = await this.finder.find(request);
        // 2. Check the arguments, and mend mistakes whose meaning is clear.
        const checked = this.argumentChecks.check(call);
        call = checked instanceof Promise ? await checked : checked;
        // 3. Count the call against the rates, and wait for a place at its server.
        if (!isRepeat) await this.limits.spend(caller.tenantId, call.target.source?.server.id);
        const turn = this.limits.enter(laneOf(call), options.signal);
        if (turn) await turn;
        lane = laneOf(call);
        // Anything may have changed during that wait.
        if (turn) call = await this.argumentChecks.check(await this.finder.find(request));
        if (request.argumentSize >= HEAVY_SIZE) await this.turnFor(request);
        // 4. Let the host's interceptors change or refuse it.
        if (this.interceptors.areSet) ({ call, shown } = await this.interceptors.before(call));
        // 5. Apply the policy, the rules and approval.
        permission = await this.permissions.obtain(call);
      } catch (error) {
        const isUnchecked = this.interceptors.areSet && !shown;
        this.refused.record(
          { request: call?.request ?? request, server: call?.target.source?.server, isUnchecked },
          error,
        );
        throw error;
      }
      if ('pending' in permission) {
        this.sender.prepare(call);
        return { status: 'approval_required', approval: permission.pending };
      }
      // 6. Count it against the quotas, record it, send it, and pass its result through the interceptors.
      return { status: 'completed', ...(await this.runner.run(call, permission, shown)) };
    } finally {
      if (lane !== undefined) this.limits.leave(lane);
    }
  }

  /** Hashing or writing large arguments holds the event loop, so it waits its turn. */
  private turnFor({ caller, argumentSize }: CallRequest) {
    return this.memory.turn(caller.tenantId, argumentSize);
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
