import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../core/common/json/json';
import { ErrorCode } from '../core/common/mcp-sdk';
import { queryOf } from '../core/http/platform';
import type { JsonRpcMessage, Script } from './script';
import type { ScriptedEra } from './scripted-era';
import type { ScriptedExchange } from './scripted-exchange';
import { SERVER_INFO, type ScriptedMethods } from './scripted-methods';

const ANSWERED_EMPTY = ['ping', 'logging/setLevel', 'resources/subscribe', 'resources/unsubscribe'];

class ScriptedSession {
  readonly running = new Map<unknown, AbortController>();
  /** On the HTTP+SSE transport, the stream that carries all of the server's messages. */
  constructor(readonly stream?: ScriptedExchange) {}
}

/** Protocol versions up to 2025-11-25: a handshake, a session, and requests in both directions. */
export class ScriptedLegacyEra implements ScriptedEra {
  private readonly sessions = new Map<unknown, ScriptedSession>();
  private readonly streams = new Set<ScriptedExchange>();
  private readonly questions = new Map<unknown, (answer: JsonRpcMessage) => void>();

  constructor(
    private readonly script: Script,
    private readonly methods: ScriptedMethods,
  ) {
    if (script.sessions === false) this.sessions.set(undefined, new ScriptedSession());
  }

  get listeners(): number {
    return this.streams.size;
  }

  serve(exchange: ScriptedExchange): Promise<void> | void {
    return this.script.transport === 'sse'
      ? this.serveSse(exchange)
      : this.serveStreamable(exchange);
  }

  notify(method: string, params?: JsonObject): void {
    for (const stream of this.streams) stream.send({ method, params });
  }

  private serveStreamable(exchange: ScriptedExchange): Promise<void> | void {
    const { request, response, message } = exchange;
    let id = request.headers['mcp-session-id'];
    if (message?.method === 'initialize' && this.script.sessions !== false) {
      id = randomUUID();
      this.sessions.set(id, new ScriptedSession());
      response.setHeader('mcp-session-id', id);
    }
    const session = this.sessions.get(id);
    if (!session) {
      return id === undefined
        ? exchange.refuse(400, { code: -32000, message: 'Bad Request: no session id' })
        : exchange.refuse(404, { code: -32001, message: 'Session not found' });
    }
    if (request.method === 'GET') return this.listen(exchange);
    if (request.method !== 'DELETE') return this.receive(exchange, session);
    if (id !== undefined) this.sessions.delete(id);
    exchange.respond(200);
  }

  private serveSse(exchange: ScriptedExchange): Promise<void> | void {
    const { request, response } = exchange;
    if (request.method === 'GET') {
      const id = randomUUID();
      this.sessions.set(id, new ScriptedSession(exchange));
      exchange.onDisconnect(() => this.sessions.delete(id));
      this.listen(exchange);
      response.write(`event: endpoint\ndata: /messages?sessionId=${id}\n\n`);
      return;
    }
    const id = queryOf(request).get('sessionId');
    const session = this.sessions.get(id);
    if (!session)
      return id ? exchange.respond(404, {}, 'Session not found') : exchange.respond(405);
    return this.receive(exchange, session);
  }

  private listen(exchange: ScriptedExchange): void {
    exchange.openStream();
    this.streams.add(exchange);
    exchange.response.once('close', () => this.streams.delete(exchange));
  }

  private async receive(exchange: ScriptedExchange, session: ScriptedSession): Promise<void> {
    const { message } = exchange;
    if (!message) return exchange.refuse(400, { code: ErrorCode.ParseError, message: 'Not JSON' });

    const { id, method, params } = message;
    const isRequest = method !== undefined && id !== undefined;
    if (!isRequest || session.stream) exchange.respond(202);
    if (method === undefined) this.questions.get(id)?.(message);
    if (method === 'notifications/cancelled') session.running.get(params?.requestId)?.abort();
    if (!isRequest) return;

    const outcome = this.answerItself(message) ?? (await this.run(message, exchange, session));
    if (session.stream) session.stream.send({ id, ...outcome });
    else exchange.reply(outcome);
  }

  private answerItself({ method = '', params }: JsonRpcMessage): JsonRpcMessage | undefined {
    if (this.methods.has(method)) return undefined;
    if (method !== 'initialize')
      return ANSWERED_EMPTY.includes(method) ? { result: {} } : undefined;
    const protocolVersion = this.script.protocolVersion ?? params?.protocolVersion;
    const { capabilities, instructions } = this.methods;
    return { result: { protocolVersion, capabilities, instructions, serverInfo: SERVER_INFO } };
  }

  private async run(request: JsonRpcMessage, exchange: ScriptedExchange, session: ScriptedSession) {
    const stream = session.stream ?? exchange;
    const controller = new AbortController();
    session.running.set(request.id, controller);
    exchange.onDisconnect(() => controller.abort());
    const outcome = await this.methods.answer(request, {
      signal: controller.signal,
      headers: exchange.request.headers,
      notify: (method, params) => stream.send({ method, params }),
      ask: (method, params) => this.ask(stream, method, params),
    });
    session.running.delete(request.id);
    return outcome;
  }

  private async ask(stream: ScriptedExchange, method: string, params?: JsonObject) {
    const id = randomUUID();
    const { result, error } = await new Promise<JsonRpcMessage>((resolve) => {
      this.questions.set(id, resolve);
      stream.send({ id, method, params });
    });
    this.questions.delete(id);
    if (error) throw Object.assign(new Error(), error);
    return result ?? {};
  }
}
