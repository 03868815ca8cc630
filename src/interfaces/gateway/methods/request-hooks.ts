import { randomUUID } from 'node:crypto';
import type { ServerContext } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Elicitations } from '../../../calls/call-path/elicitations';
import { OpenCalls } from '../../../calls/limits/open-calls';
import type { JsonObject } from '../../../core/common/json/json';
import { LoggingLevelSchema } from '../../../core/common/mcp-sdk';
import type { McpElicitation, McpElicitationAnswer } from '../../../core/common/mcp-types';
import type { Exchange } from '../exchange';
import { Cancellations } from '../sessions/cancellations';
import type { Audience, Work } from './held-call';
import { InputRounds } from './input-rounds';

const SEVERITIES: readonly string[] = LoggingLevelSchema.options;

type SdkRequest = ServerContext['mcpReq'];

/** Runs work with the hooks that relay progress, logs, questions and cancellation in either era. */
@Injectable()
export class RequestHooks {
  constructor(
    private readonly rounds: InputRounds,
    private readonly elicitations: Elicitations,
    private readonly cancellations: Cancellations,
    private readonly openCalls: OpenCalls,
  ) {}

  /** `what` tells this request from any other, so that no other can continue it. */
  async run(exchange: Exchange, mcpReq: SdkRequest, what: unknown, work: Work) {
    const { caller, scope, session } = exchange;
    const { questionModes } = exchange.client;
    const audience = audienceOf(exchange, mcpReq);
    if (exchange.isModern) {
      const requestState = mcpReq.requestState<string>();
      if (questionModes.length === 0 && requestState === undefined) return work(audience);
      const { inputResponses, method } = mcpReq;
      const request = [scope, method, what];
      const round = { caller, request, questionModes, requestState, inputResponses };
      return this.rounds.serve(round, audience, work);
    }

    const untrack = session && this.cancellations.track(session, exchange);
    try {
      if (questionModes.length === 0 || !exchange.canStream) return await work(audience);
      return await work({ ...audience, onElicitation: this.ask.bind(this, exchange) });
    } finally {
      untrack?.();
    }
  }

  /** The answer comes as a POST of its own, to any replica, under the id that is sent here. */
  private async ask(
    exchange: Exchange,
    question: McpElicitation,
    signal: AbortSignal,
  ): Promise<McpElicitationAnswer> {
    if (!exchange.client.questionModes.includes(question.mode ?? 'form')) {
      return { action: 'decline' };
    }
    const { id, answer } = this.elicitations.open(exchange.caller, signal);
    // This era requires an id on a URL question, and a 2026-07-28 server gives none.
    const params: JsonObject = question.mode === 'url' ? { elicitationId: randomUUID() } : {};
    exchange.dependOnClient();
    exchange.send({ id, method: 'elicitation/create', params: { ...params, ...question } });
    const given = await answer;
    if (signal.aborted || this.openCalls.closing.aborted) {
      exchange.send({ method: 'notifications/cancelled', params: { requestId: id } });
    }
    return given;
  }
}

function audienceOf(exchange: Exchange, { signal, _meta }: SdkRequest): Audience {
  const audience: Audience = { signal, onWaiting: () => exchange.dependOnClient() };
  const progressToken = _meta?.progressToken;
  if (progressToken !== undefined) {
    audience.onProgress = ({ progress, total, message }) => {
      const params = { progressToken, progress, total, message };
      exchange.send({ method: 'notifications/progress', params });
    };
  }
  const threshold = exchange.client.logLevel ?? (exchange.isModern ? undefined : 'info');
  if (threshold) {
    audience.onLog = ({ level, logger, data = null }) => {
      if (SEVERITIES.indexOf(level) < SEVERITIES.indexOf(threshold)) return;
      exchange.send({ method: 'notifications/message', params: { level, logger, data } });
    };
  }
  return audience;
}
