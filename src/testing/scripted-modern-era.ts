import { randomUUID } from 'node:crypto';
import { type JsonObject, isObject } from '../core/common/json/json';
import { ErrorCode } from '../core/common/mcp-sdk';
import type { JsonRpcMessage } from './script';
import type { ScriptedEra } from './scripted-era';
import type { ScriptedExchange } from './scripted-exchange';
import { SERVER_INFO, type ScriptedMethods, metaOf } from './scripted-methods';

const VERSION = '2026-07-28';
const META = 'io.modelcontextprotocol/';
const HEADER_MISMATCH = -32020;
const UNSUPPORTED_VERSION = -32022;
const CACHEABLE = /\/(discover|list|read)$/;
const FILTERS: Record<string, string> = {
  'notifications/tools/list_changed': 'toolsListChanged',
  'notifications/prompts/list_changed': 'promptsListChanged',
  'notifications/resources/list_changed': 'resourcesListChanged',
};

/** Protocol version 2026-07-28: no session, and each request says all that the server needs. */
export class ScriptedModernEra implements ScriptedEra {
  private readonly subscriptions = new Map<ScriptedExchange, JsonObject>();
  /** Handlers that wait for an `input_required` round, by `requestState`. */
  private readonly paused = new Map<unknown, (retry: ScriptedExchange) => void>();

  constructor(private readonly methods: ScriptedMethods) {}

  get listeners(): number {
    return this.subscriptions.size;
  }

  serve(exchange: ScriptedExchange): Promise<void> | void {
    const { request, message } = exchange;
    if (request.method !== 'POST') return exchange.respond(405, { allow: 'POST' });
    if (!message) return exchange.refuse(400, { code: ErrorCode.ParseError, message: 'Not JSON' });
    if (message.id === undefined) return exchange.respond(202);
    const error = envelopeError(exchange, message);
    if (error) return exchange.refuse(400, error);

    const resume = this.paused.get(message.params?.requestState);
    if (resume) return resume(exchange);
    if (this.methods.has(message.method)) return this.run(exchange, message);
    if (message.method === 'subscriptions/listen') return this.listen(exchange, message);
    if (message.method !== 'server/discover') {
      return exchange.refuse(404, { code: ErrorCode.MethodNotFound, message: 'Method not found' });
    }
    const { capabilities, instructions } = this.methods;
    const _meta = { [`${META}serverInfo`]: SERVER_INFO };
    complete(exchange, {
      result: { supportedVersions: [VERSION], capabilities, instructions, _meta },
    });
  }

  notify(method: string, params?: JsonObject): void {
    for (const [stream, filter] of this.subscriptions) {
      const uris = Array.isArray(filter.resourceSubscriptions) ? filter.resourceSubscriptions : [];
      const unwanted =
        method === 'notifications/resources/updated'
          ? !uris.includes(params?.uri)
          : FILTERS[method] && !filter[FILTERS[method]];
      if (!unwanted) sendOnSubscription(stream, method, params);
    }
  }

  private listen(exchange: ScriptedExchange, { params }: JsonRpcMessage): void {
    const notifications = isObject(params?.notifications) ? params.notifications : {};
    sendOnSubscription(exchange, 'notifications/subscriptions/acknowledged', { notifications });
    this.subscriptions.set(exchange, notifications);
    exchange.response.once('close', () => this.subscriptions.delete(exchange));
  }

  /** The handler runs once and outlives its rounds, so one script serves both eras. */
  private async run(exchange: ScriptedExchange, request: JsonRpcMessage): Promise<void> {
    const controller = new AbortController();
    exchange.onDisconnect(() => controller.abort());
    const wantsLogs = `${META}logLevel` in metaOf(request.params);
    const outcome = await this.methods.answer(request, {
      signal: controller.signal,
      headers: exchange.request.headers,
      notify: (method, params) => {
        if (wantsLogs || method !== 'notifications/message') exchange.send({ method, params });
      },
      ask: async (method, params) => {
        exchange = await this.requireInput(exchange, { method, params });
        exchange.onDisconnect(() => controller.abort());
        const answers = exchange.message?.params?.inputResponses;
        return isObject(answers) && isObject(answers.question) ? answers.question : {};
      },
    });
    complete(exchange, outcome);
  }

  /** Resolves to the client's retry. */
  private async requireInput(exchange: ScriptedExchange, question: JsonObject) {
    const requestState = randomUUID();
    const retry = await new Promise<ScriptedExchange>((resolve) => {
      this.paused.set(requestState, resolve);
      const inputRequests = { question };
      exchange.reply({ result: { resultType: 'input_required', inputRequests, requestState } });
    });
    this.paused.delete(requestState);
    return retry;
  }
}

function envelopeError({ request }: ScriptedExchange, { method, params }: JsonRpcMessage) {
  const requested = metaOf(params)[`${META}protocolVersion`];
  if (requested !== VERSION) {
    const data = { supported: [VERSION], requested: requested ?? params?.protocolVersion };
    return { code: UNSUPPORTED_VERSION, message: 'Unsupported protocol version', data };
  }
  const mismatch = Object.entries({
    'mcp-protocol-version': VERSION,
    'mcp-method': method,
    'mcp-name': params?.name ?? params?.uri,
  }).find(([name, value]) => value !== undefined && decode(request.headers[name]) !== value);
  return mismatch && { code: HEADER_MISMATCH, message: `${mismatch[0]} does not match the body` };
}

function decode(header: string | string[] | undefined): string {
  return String(header).replace(/^=\?base64\?(.*)\?=$/, (_, encoded: string) =>
    Buffer.from(encoded, 'base64').toString(),
  );
}

function complete(exchange: ScriptedExchange, { result, error }: JsonRpcMessage): void {
  const cacheable = CACHEABLE.test(exchange.message?.method ?? '');
  const hints = cacheable ? { ttlMs: 0, cacheScope: 'private' } : {};
  exchange.reply(error ? { error } : { result: { resultType: 'complete', ...hints, ...result } });
}

function sendOnSubscription(stream: ScriptedExchange, method: string, params?: JsonObject): void {
  const _meta = { [`${META}subscriptionId`]: stream.message?.id };
  stream.send({ method, params: { ...params, _meta } });
}
