import { Injectable } from '@nestjs/common';
import { ApprovalGate } from '../approvals/approval-gate';
import { ApprovalWaiters } from '../approvals/approval-waiters';
import { CallLimits, cancelled, laneOf } from '../limits/call-limits';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { SchemaChecks } from '../../remote/catalog/schemas/schema-checks';
import type { McpCaller } from '../../core/common/caller';
import { DAY, parseDuration } from '../../core/common/duration';
import { McpCatalogError, hasCode, invalid } from '../../core/common/errors';
import { ChangeFeed } from '../../core/events/change-feed';
import type { McpCallAnswer, McpCallOptions } from './call';
import { type CallArguments, readArguments } from './call-arguments';
import { CallLog, endingOf } from '../log/call-log';
import { CallSender } from './call-sender';
import { OpenCalls } from '../limits/open-calls';

export interface CallRequest {
  caller: McpCaller;
  /** Asked again after every wait, since the tool may have changed or gone meanwhile. */
  findTool: () => Promise<CatalogTool>;
  input: unknown;
  options: McpCallOptions;
}

/** The one way to call a tool, whichever interface asks. */
@Injectable()
export class CallPath {
  constructor(
    private readonly openCalls: OpenCalls,
    private readonly schemas: SchemaChecks,
    private readonly limits: CallLimits,
    private readonly gate: ApprovalGate,
    private readonly waiters: ApprovalWaiters,
    private readonly feed: ChangeFeed,
    private readonly sender: CallSender,
    private readonly log: CallLog,
  ) {}

  async call(request: CallRequest): Promise<McpCallAnswer> {
    const { tenantId } = request.caller;
    const { signal, waitForApproval, onApprovalRequired } = request.options;
    const { closing } = this.openCalls;
    const given = readArguments(request.input);
    const waitUntil = waitForApproval ? Date.now() + waitingTime(waitForApproval) : 0;

    this.openCalls.add(tenantId);
    try {
      let answer = await this.attempt(request, given, { isRepeat: false });
      while (answer.status === 'approval_required' && Date.now() < waitUntil) {
        const { approval } = answer;
        onApprovalRequired?.(approval);
        const time = Math.min(waitUntil, Date.parse(approval.expiresAt)) - Date.now();
        const signals = signal ? [signal, closing] : [closing];
        await this.waiters.wait(tenantId, approval.id, time, signals);
        if (closing.aborted) break;
        answer = await this.attempt(request, given, { isRepeat: true });
      }
      return answer;
    } finally {
      this.openCalls.remove(tenantId);
    }
  }

  /** A call that turns out to have changed before it is sent goes through every check once more. */
  private attempt(request: CallRequest, given: CallArguments, { isRepeat }: { isRepeat: boolean }) {
    return this.checkAndSend(request, given, isRepeat).catch(async (error: unknown) => {
      if (!hasCode(error, 'tool_changed')) throw error;
      // Another replica may have been the first to record the change.
      await this.feed.catchUp();
      return this.checkAndSend(request, given, true);
    });
  }

  private async checkAndSend(
    { caller, findTool, options }: CallRequest,
    { args, bytes }: CallArguments,
    isRepeat: boolean,
  ): Promise<McpCallAnswer> {
    if (options.signal?.aborted) throw cancelled();
    const catchingUp = this.feed.whenCurrent();
    if (catchingUp) await catchingUp;
    let checkedAt = performance.now();
    let tool = await findTool();
    this.schemas.checkArguments(tool, args);
    if (!isRepeat) await this.limits.spend(caller.tenantId, tool.source?.server.id);

    const lane = laneOf(caller.tenantId, tool);
    const turn = this.limits.enter(lane, options.signal);
    if (turn) await turn;
    try {
      if (turn) {
        await this.feed.whenCurrent();
        checkedAt = performance.now();
        tool = await findTool();
        this.schemas.checkArguments(tool, args);
      }
      const clearance = await this.clear(caller, tool, { args, bytes });
      if ('pending' in clearance)
        return { status: 'approval_required', approval: clearance.pending };
      const { approvalId, isByRule } = clearance;
      const needsSameDefinition =
        approvalId !== null || isByRule || !!tool.source?.server.definition.pinTools;
      const checkAgain = async () => {
        await this.feed.whenCurrent();
        const now = await findTool();
        const isSame =
          now.version === tool.version &&
          now.source?.server.connectionId === tool.source?.server.connectionId;
        if (isSame && (await this.gate.stillHolds(clearance, caller, now, args))) return;
        throw new McpCatalogError(
          'tool_changed',
          'The tool, its server or its rules changed before the call was sent. Repeat the call.',
        );
      };
      const call = {
        caller,
        tool,
        args,
        bytes,
        approvalId,
        needsSameDefinition,
        checkedAt,
        checkAgain,
      };
      return await this.sender.send(call, options);
    } finally {
      this.limits.leave(lane);
    }
  }

  /** A call that is refused is on record too. */
  private async clear(caller: McpCaller, tool: CatalogTool, { args, bytes }: CallArguments) {
    try {
      return await this.gate.clear(caller, tool, args);
    } catch (error) {
      if (hasCode(error, 'call_denied', 'approval_rejected')) {
        this.log.end(this.log.open(caller, tool, bytes, null), endingOf(error), 0);
      }
      throw error;
    }
  }
}

function waitingTime(wait: NonNullable<McpCallOptions['waitForApproval']>): number {
  const time = wait === true ? DAY : parseDuration(wait);
  if (time >= 0) return time;
  throw invalid([{ field: 'waitForApproval', message: 'must be true, false or a duration' }]);
}
