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
import { RpcError, rpcErrorOf } from '../rpc/rpc-error';
import { type ClientHooks, HeldCall, type RelayedWork } from './held-call';

const MAX_HELD_CALLS_PER_TENANT = 256;
/**
 * How often the replica that holds a call reports that it is alive. Its first report must also
 * arrive within this time.
 */
const HEARTBEAT_INTERVAL = 5 * SECOND;
const MAX_MISSED_HEARTBEATS = 3;

export interface InputRound {
  caller: McpCaller;
  /** Identifies the request. A `requestState` is accepted only with the same request again. */
  request: unknown;
  questionModes: string[];
  requestState?: string;
  inputResponses?: JsonObject;
}

interface Resumption {
  inputResponses?: JsonObject;
  replyTo: string;
}

/**
 * A message from the replica that holds a call to the one that its client came back to. An empty
 * one is a heartbeat.
 */
interface HeldCallReport {
  progress?: McpProgress;
  log?: McpLogMessage;
  result?: JsonObject;
  error?: ReturnType<RpcError['toJSON']>;
}

/**
 * Serves the `input_required` rounds of 2026-07-28. A call stays on the replica that started it,
 * but the client may bring its answers to another. That replica reaches the call through
 * `requestState`, a random secret that works once and only for the same caller and request.
 */
@Injectable()
export class InputRounds implements OnModuleDestroy {
  /**
   * For each tenant, one function for every call that waits for a client's answer. Calling it gives
   * up that call.
   */
  private readonly held = new Groups<() => void>();
  private isClosing = false;

  constructor(private readonly mail: Mailboxes) {}

  serve(round: InputRound, clientHooks: ClientHooks, work: RelayedWork): Promise<JsonObject> {
    if (round.requestState !== undefined)
      return this.resume(round, round.requestState, clientHooks);
    const call = new HeldCall(work, round.questionModes);
    return this.advance(call, round, round.inputResponses, clientHooks);
  }

  onModuleDestroy(): void {
    this.isClosing = true;
    for (const giveUp of this.held.all()) giveUp();
  }

  private async advance(
    call: HeldCall,
    round: InputRound,
    responses: JsonObject | undefined,
    clientHooks: ClientHooks,
  ): Promise<JsonObject> {
    const step = await call.advance(responses, clientHooks);
    if ('result' in step) return step.result;
    const requests = Object.entries(step.questions).map(
      ([key, params]) => [key, { method: 'elicitation/create', params }] as const,
    );
    const inputRequests = Object.fromEntries(requests);
    return { resultType: 'input_required', inputRequests, requestState: this.hold(call, round) };
  }

  private hold(call: HeldCall, round: InputRound): string {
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

  /**
   * Continues a held call and reports how it goes. This runs on the replica that holds the call.
   */
  private async report(call: HeldCall, round: InputRound, { inputResponses, replyTo }: Resumption) {
    const report = (message: HeldCallReport) => this.mail.post(replyTo, message);
    const left = new AbortController();
    const stopListening = this.mail.listen(`${replyTo} cancel`, () => left.abort());
    const heartbeat = setInterval(report, HEARTBEAT_INTERVAL, {});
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
      clearInterval(heartbeat);
      stopListening();
    }
  }

  /**
   * Sends the answers to the replica that holds the call, which may be this one, and waits for its
   * reports.
   */
  private resume(round: InputRound, state: unknown, clientHooks: ClientHooks): Promise<JsonObject> {
    if (typeof state !== 'string' || state !== stateOf(round, state.split('.', 1)[0]!)) {
      throw unknownState();
    }
    const [holder, replyTo] = [secretOf(round, state), randomSecret()];
    return new Promise((resolve, reject) => {
      const stop = () => {
        stopListening();
        clearTimeout(silence);
        clientHooks.signal.removeEventListener('abort', cancel);
      };
      const abandon = (error: Error) => {
        stop();
        this.mail.post(`${replyTo} cancel`, {});
        reject(error);
      };
      const cancel = () => abandon(cancelled());
      let silence = setTimeout(() => abandon(unknownState()), HEARTBEAT_INTERVAL);
      const stopListening = this.mail.listen(replyTo, (report: HeldCallReport) => {
        const { progress, log, result, error } = report;
        clearTimeout(silence);
        silence = setTimeout(
          () => abandon(replicaLost()),
          HEARTBEAT_INTERVAL * MAX_MISSED_HEARTBEATS,
        );
        if (progress) clientHooks.onProgress?.(progress);
        if (log) clientHooks.onLog?.(log);
        if (result || error) stop();
        if (result) resolve(result);
        if (error) reject(new RpcError(error.code, error.message, error.data));
      });
      clientHooks.signal.addEventListener('abort', cancel);
      this.mail.post(holder, { inputResponses: round.inputResponses, replyTo });
    });
  }
}

/**
 * Appends a checksum, so that a wrong state is refused at once and not after waiting for a replica.
 * Security rests on the secret alone.
 */
function stateOf(round: InputRound, secret: string): string {
  return `${secret}.${contentHash(secretOf(round, secret)).slice(0, 8)}`;
}

function secretOf({ caller, request }: InputRound, state: string): string {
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
