import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { McpCaller } from '../../../core/common/caller';
import { Groups } from '../../../core/common/collections';
import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, cancelled } from '../../../core/common/errors';
import { type JsonObject, contentHash } from '../../../core/common/json/json';
import type { McpLogMessage, McpProgress } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import { randomSecret } from '../../../core/encryption/sealing';
import { Mailboxes } from '../../../core/events/mailboxes';
import { MAX_ANSWER_WAIT } from '../../../remote/connections/remote-call';
import { RpcError, rpcErrorOf } from '../rpc-error';
import { type Audience, HeldCall, type Work } from './held-call';

const MAX_HELD_CALLS_PER_TENANT = 256;
/** How often the replica that holds a call says so, and how long its first word may take. */
const PULSE = 5 * SECOND;
const PULSES_MISSED = 3;

export interface Round {
  caller: McpCaller;
  /** What was asked. A state is good only for the same request again. */
  request: unknown;
  questionModes: string[];
  requestState?: string;
  inputResponses?: JsonObject;
}

interface Resumption {
  inputResponses?: JsonObject;
  replyTo: string;
}

/** From the replica that holds a call. An empty one is a pulse. */
interface Report {
  progress?: McpProgress;
  log?: McpLogMessage;
  result?: JsonObject;
  error?: ReturnType<RpcError['toJSON']>;
}

/**
 * The `input_required` rounds of 2026-07-28. A call stays on the replica that sent it, and
 * `requestState` is the secret by which any other reaches it: random, good once, and bound to the
 * caller and the request.
 */
@Injectable()
export class InputRounds implements OnModuleDestroy {
  /** By tenant, the functions that give up on the calls which wait for a client. */
  private readonly held = new Groups<() => void>();
  private isClosing = false;

  constructor(private readonly mail: Mailboxes) {}

  serve(round: Round, audience: Audience, work: Work): Promise<JsonObject> {
    if (round.requestState !== undefined) return this.resume(round, round.requestState, audience);
    const call = new HeldCall(work, round.questionModes);
    return this.advance(call, round, round.inputResponses, audience);
  }

  onModuleDestroy(): void {
    this.isClosing = true;
    for (const giveUp of this.held.all()) giveUp();
  }

  private async advance(
    call: HeldCall,
    round: Round,
    responses: JsonObject | undefined,
    audience: Audience,
  ): Promise<JsonObject> {
    const step = await call.advance(responses, audience);
    if ('result' in step) return step.result;
    const requests = Object.entries(step.questions).map(
      ([key, params]) => [key, { method: 'elicitation/create', params }] as const,
    );
    const inputRequests = Object.fromEntries(requests);
    return { resultType: 'input_required', inputRequests, requestState: this.hold(call, round) };
  }

  private hold(call: HeldCall, round: Round): string {
    const { tenantId } = round.caller;
    const calls = this.held.of(tenantId);
    if (this.isClosing) {
      call.cancel();
      const message =
        'The server asked a question, but this replica is shutting down. The call is cancelled.';
      throw new McpCatalogError('cancelled', message);
    }
    if (calls.size >= MAX_HELD_CALLS_PER_TENANT) {
      call.cancel();
      const message = `The server asked a question, but ${calls.size} of this tenant's calls already wait for answers. The call is cancelled.`;
      throw new McpCatalogError('limit_exceeded', message);
    }
    const release = () => {
      stopListening();
      clearTimeout(expiry);
      this.held.delete(tenantId, giveUp);
    };
    const giveUp = () => {
      release();
      call.cancel();
    };
    const state = stateOf(round, randomSecret());
    const expiry = setTimeout(giveUp, MAX_ANSWER_WAIT).unref();
    const stopListening = this.mail.listen(secretOf(round, state), (resumption: Resumption) => {
      release();
      void this.report(call, round, resumption);
    });
    this.held.add(tenantId, giveUp);
    return state;
  }

  /** On the replica that holds the call. */
  private async report(call: HeldCall, round: Round, { inputResponses, replyTo }: Resumption) {
    const report = (message: Report) => this.mail.post(replyTo, message);
    const left = new AbortController();
    const stopListening = this.mail.listen(`${replyTo} cancel`, () => left.abort());
    const pulse = setInterval(report, PULSE, {});
    report({});
    try {
      const result = await this.advance(call, round, inputResponses, {
        signal: left.signal,
        onProgress: (progress) => report({ progress }),
        onLog: (log) => report({ log }),
      });
      report({ result });
    } catch (error) {
      report({ error: rpcErrorOf(error).toJSON() });
    } finally {
      clearInterval(pulse);
      stopListening();
    }
  }

  /** On the replica that the client came back to, which may be the same one. */
  private resume(round: Round, state: unknown, audience: Audience): Promise<JsonObject> {
    if (typeof state !== 'string' || state !== stateOf(round, state.split('.', 1)[0]!)) {
      throw unknownState();
    }
    const [holder, replyTo] = [secretOf(round, state), randomSecret()];
    return new Promise((resolve, reject) => {
      const stop = () => {
        stopListening();
        clearTimeout(silence);
        audience.signal.removeEventListener('abort', cancel);
      };
      const abandon = (error: Error) => {
        stop();
        this.mail.post(`${replyTo} cancel`, {});
        reject(error);
      };
      const cancel = () => abandon(cancelled());
      let silence = setTimeout(() => abandon(unknownState()), PULSE);
      const stopListening = this.mail.listen(replyTo, (report: Report) => {
        const { progress, log, result, error } = report;
        clearTimeout(silence);
        silence = setTimeout(() => abandon(replicaLost()), PULSE * PULSES_MISSED);
        if (progress) audience.onProgress?.(progress);
        if (log) audience.onLog?.(log);
        if (result || error) stop();
        if (result) resolve(result);
        if (error) reject(new RpcError(error.code, error.message, error.data));
      });
      audience.signal.addEventListener('abort', cancel);
      this.mail.post(holder, { inputResponses: round.inputResponses, replyTo });
    });
  }
}

/** The check only spares a wrong state the wait for a replica. It is the secret that protects. */
function stateOf(round: Round, secret: string): string {
  return `${secret}.${contentHash(secretOf(round, secret)).slice(0, 8)}`;
}

function secretOf({ caller, request }: Round, state: string): string {
  return contentHash([caller.tenantId, caller.userId, caller.toolset, request, state]);
}

function unknownState(): RpcError {
  const message =
    'This requestState is used, has expired, or belongs to another request or caller. The request that it continued may have partly run.';
  return new RpcError(RPC.invalidParams, message, { reason: 'invalid_request_state' });
}

function replicaLost(): McpCatalogError {
  const message = 'The replica that held this call stopped answering. Its outcome is unknown.';
  return new McpCatalogError('outcome_unknown', message);
}
