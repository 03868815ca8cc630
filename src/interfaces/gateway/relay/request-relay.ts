import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Elicitations } from '../../../calls/call-path/elicitations';
import { OpenCalls } from '../../../calls/limits/open-calls';
import type { JsonObject } from '../../../core/common/json/json';
import { LoggingLevelSchema } from '../../../core/common/mcp-sdk';
import type { McpElicitation, McpElicitationAnswer } from '../../../core/common/mcp-types';
import { contextOf } from '../../../core/http/call-context';
import { asSent } from '../rpc/long-ids';
import type { RpcRequest } from '../rpc/rpc-request';
import type { RequestContext } from '../rpc/shared-server';
import { Cancellations } from '../sessions/cancellations';
import type { ClientHooks, RelayedWork } from './held-call';
import { InputRounds } from './input-rounds';

const SEVERITIES: readonly string[] = LoggingLevelSchema.options;

/** Runs work with the hooks that relay progress, logs, questions and cancellation in either era. */
@Injectable()
export class RequestRelay {
  constructor(
    private readonly rounds: InputRounds,
    private readonly elicitations: Elicitations,
    private readonly cancellations: Cancellations,
    private readonly openCalls: OpenCalls,
  ) {}

  /**
   * `what` identifies the request, so that a different request cannot continue it after a question.
   */
  async run(rpc: RpcRequest, mcpReq: RequestContext, what: unknown, relayed: RelayedWork) {
    const { caller, target, session } = rpc;
    const { questionModes } = rpc.client;
    const clientHooks = clientHooksOf(rpc, mcpReq);
    const work: RelayedWork = (hooks) =>
      relayed(questionModes.includes('form') ? { askUser: hooks.onElicitation, ...hooks } : hooks);
    if (rpc.isModern) {
      const requestState = mcpReq.requestState<string>();
      if (questionModes.length === 0 && requestState === undefined) return work(clientHooks);
      const { inputResponses, method } = mcpReq;
      const request = [target, method, what];
      const round = { caller, request, questionModes, requestState, inputResponses };
      return this.rounds.serve(round, clientHooks, work);
    }

    const untrack = session && this.cancellations.track(session, rpc);
    try {
      if (questionModes.length === 0 || !rpc.canStream) return await work(clientHooks);
      return await work({ onElicitation: this.ask.bind(this, rpc), ...clientHooks });
    } finally {
      untrack?.();
    }
  }

  /**
   * Asks a legacy client a question. Its answer arrives as a separate POST, perhaps at another
   * replica, with the id that is sent here.
   */
  private async ask(
    rpc: RpcRequest,
    question: McpElicitation,
    signal: AbortSignal,
  ): Promise<McpElicitationAnswer> {
    if (!rpc.client.questionModes.includes(question.mode ?? 'form')) {
      return { action: 'decline' };
    }
    const { id, answer } = this.elicitations.open(rpc.caller, signal);
    // This era requires an id on a URL question, and a 2026-07-28 server gives none.
    const params: JsonObject = question.mode === 'url' ? { elicitationId: randomUUID() } : {};
    rpc.dependOnClient();
    rpc.send({ id, method: 'elicitation/create', params: { ...params, ...question } });
    const given = await answer;
    if (signal.aborted || this.openCalls.closing.aborted) {
      rpc.send({ method: 'notifications/cancelled', params: { requestId: id } });
    }
    return given;
  }
}

function clientHooksOf(rpc: RpcRequest, { signal, _meta }: RequestContext): ClientHooks {
  const clientHooks: ClientHooks = {
    signal,
    onWaiting: () => rpc.dependOnClient(),
    context: contextOf(rpc.http.request),
    client: rpc.client.clientName ?? undefined,
    _meta,
  };
  const progressToken = _meta?.progressToken;
  if (progressToken !== undefined) {
    const rising = risingProgress();
    clientHooks.onProgress = ({ progress, total, message }) => {
      const params = {
        progressToken: asSent(progressToken),
        progress: rising(progress),
        total,
        message,
      };
      rpc.send({ method: 'notifications/progress', params });
    };
  }
  const threshold = rpc.client.logLevel ?? (rpc.isModern ? undefined : 'info');
  if (threshold) {
    clientHooks.onLog = ({ level, logger, data = null }) => {
      if (SEVERITIES.indexOf(level) < SEVERITIES.indexOf(threshold)) return;
      rpc.send({ method: 'notifications/message', params: { level, logger, data } });
    };
  }
  return clientHooks;
}

/**
 * Progress must rise with each notification. One that does not is raised a little and not dropped,
 * since it may have a new message, and it keeps the client from timing out.
 */
function risingProgress(): (progress: number) => number {
  let last = -Infinity;
  return (progress) => {
    const hasRisen = Number(progress) > last;
    last = hasRisen ? Number(progress) : last + Math.max(1e-6, Math.abs(last) * Number.EPSILON);
    return hasRisen ? progress : last;
  };
}
