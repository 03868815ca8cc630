import { McpCatalogError, hasCode } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { RequestId } from '../../../core/common/mcp-types';
import type { ResponseHeaders } from '../../../core/outbound/exchange';
import { reasonOf, unreachable } from '../../../core/outbound/http-errors';
import type { RemoteCall, Step } from '../remote-call';
import type { HttpTransport } from './http-transport';
import { saysSessionIsUnknown } from './lost-session';
import type { ExchangeListener, McpExchange } from './mcp-exchange';
import { Refusal, invalidReply, remoteError, sessionRefused } from './refusal';
import { prepareResult } from './server-messages';

/** Tries in a row to pick a dropped reply stream up again, without getting a new event. */
const MAX_RESUMES = 3;
const RESUME_DELAY = 100;
/** The methods that change nothing at the server, or nothing more the second time. */
const REPEATABLE =
  /^(initialize|server\/discover|.+\/list|resources\/(read|subscribe|unsubscribe)|prompts\/get|completion\/complete|tasks\/.+)$/;

/** A JSON-RPC request from the moment it is posted until it is answered, lost or given up. */
export class PendingRequest implements ExchangeListener, Step {
  exchange: McpExchange | undefined;
  lastEventId: string | undefined;
  retry: number | undefined;
  /** Set for a connector with `identityHeaders`: what must be scrubbed from messages about this request. */
  identityTokens: string[] | undefined;

  private settled = false;
  private accepted = false;
  private messages = 0;
  private resumes = 0;
  private resumedFrom: string | undefined;
  private resumeTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly transport: HttpTransport,
    readonly id: RequestId,
    readonly method: string,
    readonly call: RemoteCall,
    private readonly resolve: (result: JsonObject) => void,
    private readonly reject: (error: unknown) => void,
  ) {}

  /** A request's later rounds are not repeatable: they carry answers that the server may act on. */
  get isRepeatable(): boolean {
    return REPEATABLE.test(this.method) && (!this.call.sent || this.method === 'tasks/result');
  }

  private get sent(): boolean {
    return this.accepted || this.exchange?.sent === true;
  }

  onOpen(headers: ResponseHeaders): void {
    this.accepted = true;
    if (this.method === 'initialize') this.transport.joinSession(headers);
    if (this.transport.repliesElsewhere) this.exchange?.release();
  }

  onMessage(message: JsonObject, bytes: number): void {
    this.messages++;
    this.transport.receive(message, bytes, this);
  }

  onEndpoint(): void {
    this.fail(invalidReply('it speaks legacy SSE; set transport to Auto or Sse'));
  }

  onClose(error?: unknown): void {
    if (this.accepted || !(error instanceof Refusal)) {
      if (!this.resume(error)) this.lose(error);
      return;
    }
    if (error.status >= 500) this.transport.calls.abandoned(this);
    this.fail(error);
  }

  answer({ id, result, error }: JsonObject, bytes: number): void {
    if (!this.settle()) return;
    this.exchange?.release();
    this.call.bytesReceived += bytes;
    this.call.options.onReplySize?.(bytes);
    if (isObject(error)) return this.reject(this.errorOf(error, id));
    if (!isObject(result)) return this.reject(invalidReply('it has neither a result nor an error'));
    const refusal = prepareResult(this.method, result, bytes);
    if (refusal) this.reject(refusal);
    else this.resolve(result);
  }

  /**
   * Fails the request because no reply can arrive. The error depends on whether it had been sent.
   */
  lose(error: unknown): void {
    if (!this.sent) return this.fail(unreachable(this.transport.endpoint.origin, error));
    if (this.settled) return;
    this.transport.calls.abandoned(this);
    // A refusal to resume says nothing of the request itself.
    const isDefinite =
      error instanceof Refusal
        ? error.status < 300
        : hasCode(error, 'response_too_large', 'server_failed');
    if (isDefinite) return this.fail(error);
    const reason = error === undefined ? 'it ended its response' : reasonOf(error);
    this.fail(new McpCatalogError('outcome_unknown', `The server sent no reply: ${reason}.`));
  }

  interrupt(): void {
    if (this.settled) return;
    if (this.sent) {
      this.call.sent = true;
      this.transport.calls.abandoned(this);
      this.transport.cancel(this);
    }
    this.fail(this.call.failure());
  }

  /**
   * An error without an id that is the response's only message was sent before any handler ran, so
   * it may mean a lost session. One with an id may be a tool's own, about a session of another
   * kind.
   */
  private errorOf(error: JsonObject, id: unknown): McpCatalogError {
    const failure = remoteError(error, this.transport.endpoint.secrets());
    const precedesHandler = (id ?? null) === null && this.messages === 1 && !this.lastEventId;
    const isLost =
      precedesHandler && this.transport.inSession && saysSessionIsUnknown(failure.message);
    return isLost ? sessionRefused(failure) : failure;
  }

  /** Asks for the rest of the reply's stream. The request itself is not sent again. */
  private resume(error: unknown): boolean {
    const from = this.lastEventId;
    if (from === undefined || error instanceof McpCatalogError || this.settled) return false;
    this.resumes = from === this.resumedFrom ? this.resumes + 1 : 0;
    this.resumedFrom = from;
    if (this.resumes >= MAX_RESUMES || !this.transport.canResume) return false;
    const delay = Math.max(this.retry ?? 0, RESUME_DELAY * 2 ** this.resumes);
    this.resumeTimer = setTimeout(() => {
      this.exchange = this.transport.stream(this);
      this.exchange.start();
    }, delay);
    return true;
  }

  private fail(error: unknown): void {
    if (!this.settle()) return;
    this.exchange?.abort();
    this.reject(error);
  }

  private settle(): boolean {
    if (this.settled) return false;
    this.settled = true;
    clearTimeout(this.resumeTimer);
    this.transport.calls.pending.delete(this.id);
    return true;
  }
}
