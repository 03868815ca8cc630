import { setMaxListeners } from 'node:events';
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type InboundModernRoute,
  type JSONRPCMessage,
  type JSONRPCRequest,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
  classifyInboundRequest,
  isInitializeRequest,
} from '@modelcontextprotocol/server';
import { isObject } from '../../../core/common/json/json';
import { RPC } from '../../../core/common/rpc-codes';
import { excerpt } from '../../../core/common/text';
import { parseBody } from '../../../core/http/body-json';
import { EventStream, acceptsEventStream } from '../../../core/http/event-stream';
import { rawRequest, rawResponse, send, sendJson } from '../../../core/http/platform';
import { STATELESS_VERSION } from '../../../remote/connections/sessions/stateless-session';
import type { GatewayRequest } from '../http/gateway-request';
import { checkMirroredHeaders, headerMismatch } from '../http/mirrored-header-check';
import { plainHeader } from '../http/plain-header';
import type { GatewayMethods } from '../methods/gateway-methods';
import type { SessionHandler } from '../sessions/session-handler';
import { markLongIds } from './long-ids';
import { isNotification, plainMessages } from './plain-message';
import { RpcError } from './rpc-error';
import {
  type ClientProfile,
  type ReplyStream,
  RpcRequest,
  acceptsJson,
  clientNameOf,
  questionModesOf,
  showsApps,
} from './rpc-request';
import { SharedServer } from './shared-server';

/** The version that the protocol says to assume when a client names none. */
const UNNAMED_VERSION = '2025-03-26';
const LAST_VERSION_WITH_BATCHES = '2025-03-26';
/** Kept small, because a host's rate limit counts a whole batch as one request. */
export const MAX_BATCH_MESSAGES = 20;

/**
 * Works out whether a POST speaks 2026-07-28 ("modern") or an earlier version ("legacy"), and hands
 * it to the SDK server for that era. This file imports the 2.x SDK, so the controller loads it only
 * on first use.
 */
export class RpcDispatcher {
  private readonly legacy = new SharedServer(SUPPORTED_PROTOCOL_VERSIONS);
  private readonly modern = new SharedServer([STATELESS_VERSION]);

  private constructor(private readonly sessions: SessionHandler) {}

  static async start(methods: GatewayMethods, sessions: SessionHandler): Promise<RpcDispatcher> {
    const dispatcher = new RpcDispatcher(sessions);
    for (const server of [dispatcher.legacy, dispatcher.modern]) {
      methods.install(server);
      await server.start();
    }
    return dispatcher;
  }

  async post(http: GatewayRequest): Promise<void> {
    const { headers } = rawRequest(http.request);
    const version = plainHeader(http.request, 'mcp-protocol-version');
    const body = plainMessages(parseBody(http.request, notJson, markLongIds));
    if (isPlainlyLegacy(body, version)) return this.postLegacy(http, body, version);
    if (isPlainlyModernCall(body, version)) return this.serveModern(http, body);
    const route = classifyInboundRequest({
      httpMethod: 'POST',
      protocolVersionHeader: version,
      mcpMethodHeader: headers['mcp-method'] as string | undefined,
      body,
    });
    if (route.kind === 'reject') {
      throw new RpcError(route.code, route.message, route.data, route.httpStatus);
    }
    if (route.kind === 'modern') return this.postModern(http, route, version);
    if (Array.isArray(body)) return this.postBatch(http, body as JSONRPCMessage[], version);
    return this.postLegacy(http, body as JSONRPCMessage, version);
  }

  /** Checks the version of a GET or a DELETE. One without a session is not checked, since it gets a 405 in every version. */
  checkVersion({ request }: GatewayRequest): void {
    const version = plainHeader(request, 'mcp-protocol-version');
    if (version && plainHeader(request, 'mcp-session-id')) requireLegacy(version);
  }

  private postModern(http: GatewayRequest, route: InboundModernRoute, version?: string) {
    const { revision } = route.classification;
    if (revision !== STATELESS_VERSION) throw unsupported(revision, [STATELESS_VERSION]);
    if (route.messageKind !== 'request') return send(http.reply, 202, {});
    if (version === undefined) throw headerMismatch('MCP-Protocol-Version');
    this.serveModern(http, route.message);
  }

  private serveModern(http: GatewayRequest, request: JSONRPCRequest): void {
    const { id, method, params = {} } = request;
    checkMirroredHeaders(http.request, method, params);

    const client: ClientProfile = {
      protocolVersion: STATELESS_VERSION,
      questionModes: questionModesOf(params._meta?.[CLIENT_CAPABILITIES_META_KEY]),
      showsApps: showsApps(params._meta?.[CLIENT_CAPABILITIES_META_KEY]),
      logLevel: (params._meta?.[LOG_LEVEL_META_KEY] ?? null) as ClientProfile['logLevel'],
      clientName: clientNameOf(params._meta?.[CLIENT_INFO_META_KEY]),
    };
    this.modern.serve(new RpcRequest(http, id, true, client), request);
  }

  private async postLegacy(
    http: GatewayRequest,
    message: JSONRPCMessage,
    version = UNNAMED_VERSION,
  ) {
    if (isRequest(message) && message.method === 'initialize')
      return this.initialize(http, message);
    requireLegacy(version);
    const session = await this.sessions.of(http);
    if (!isRequest(message)) {
      await this.sessions.receive(http, session, message);
      return send(http.reply, 202, {});
    }
    const client = session ?? sessionlessClient(version);
    const rpc = new RpcRequest(http, message.id, false, client, session);
    if (!isNotification(message.method)) return this.legacy.serve(rpc, message);
    // Some clients give every message an id, and then wait for its answer.
    await this.sessions.receive(http, session, message);
    rpc.answer({ result: {} });
  }

  private async postBatch(
    http: GatewayRequest,
    messages: JSONRPCMessage[],
    version = UNNAMED_VERSION,
  ) {
    requireLegacy(version);
    const session = await this.sessions.of(http);
    const client = session ?? sessionlessClient(version);
    const requests = messages.filter(isRequest);
    if (
      client.protocolVersion > LAST_VERSION_WITH_BATCHES ||
      messages.length > MAX_BATCH_MESSAGES ||
      requests.some(({ method }) => method === 'initialize')
    ) {
      const message = `A batch holds at most ${MAX_BATCH_MESSAGES} messages and no initialize, and versions after ${LAST_VERSION_WITH_BATCHES} have none.`;
      throw new RpcError(RPC.invalidRequest, message);
    }
    for (const message of messages) {
      if (!isRequest(message)) await this.sessions.receive(http, session, message);
    }
    if (requests.length === 0) return send(http.reply, 202, {});

    setMaxListeners(0, rawResponse(http.reply));
    const shared = batchReply(http, requests.length);
    for (const request of requests) {
      this.legacy.serve(new RpcRequest(http, request.id, false, client, session, shared), request);
    }
  }

  private async initialize(http: GatewayRequest, request: JSONRPCRequest): Promise<void> {
    const { id } = request;
    if (isInitializeRequest(request)) {
      const { protocolVersion: asked, capabilities, clientInfo } = request.params;
      const [newest = asked] = SUPPORTED_PROTOCOL_VERSIONS;
      const version = SUPPORTED_PROTOCOL_VERSIONS.includes(asked) ? asked : newest;
      const token = await this.sessions.start(http, {
        protocolVersion: version,
        questionModes: questionModesOf(capabilities),
        showsApps: showsApps(capabilities),
        clientName: clientNameOf(clientInfo),
      });
      rawResponse(http.reply).setHeader('mcp-session-id', token);
    }
    this.legacy.serve(new RpcRequest(http, id, false, sessionlessClient(UNNAMED_VERSION)), request);
  }
}

/** One stream for all of a batch's answers, or one list for a client that takes only JSON. */
function batchReply({ request, reply }: GatewayRequest, unanswered: number): ReplyStream {
  const answers: unknown[] = [];
  const whole: ReplyStream =
    acceptsJson(request) && !acceptsEventStream(request)
      ? { send: (_, answer) => answers.push(answer), end: () => sendJson(reply, 200, answers) }
      : new EventStream(reply);
  return {
    send: (event, data) => whole.send(event, data),
    end: () => --unanswered === 0 && whole.end(),
  };
}

function notJson(): RpcError {
  return new RpcError(RPC.parseError, 'The body is not valid JSON.');
}

function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return 'method' in message && 'id' in message;
}

/** `plainMessages` has checked the shape of the rest. */
function isOneRequest(body: unknown): body is JSONRPCRequest {
  return isObject(body) && isRequest(body as JSONRPCMessage);
}

/**
 * Recognises an ordinary legacy request quickly. The SDK's own classification tries three schemas
 * in turn, which is slow.
 */
function isPlainlyLegacy(body: unknown, version = ''): body is JSONRPCRequest {
  return (
    SUPPORTED_PROTOCOL_VERSIONS.includes(version) &&
    isOneRequest(body) &&
    body.params?._meta?.[PROTOCOL_VERSION_META_KEY] === undefined
  );
}

/** Recognises an ordinary 2026-07-28 tool call quickly. `plainMessages` has already checked its `_meta`. */
function isPlainlyModernCall(body: unknown, version?: string): body is JSONRPCRequest {
  return (
    version === STATELESS_VERSION &&
    isOneRequest(body) &&
    body.method === 'tools/call' &&
    body.params?._meta?.[PROTOCOL_VERSION_META_KEY] === version &&
    isObject(body.params._meta[CLIENT_CAPABILITIES_META_KEY])
  );
}

function requireLegacy(version: string): void {
  if (SUPPORTED_PROTOCOL_VERSIONS.includes(version)) return;
  throw unsupported(version, [STATELESS_VERSION, ...SUPPORTED_PROTOCOL_VERSIONS]);
}

function sessionlessClient(protocolVersion: string): ClientProfile {
  return { protocolVersion, questionModes: [], showsApps: false, logLevel: null, clientName: null };
}

function unsupported(version = '', supported: string[]): RpcError {
  const requested = excerpt(version, 64);
  const message = `The protocol version "${requested}" is not one of ${supported.join(', ')}.`;
  return new RpcError(RPC.unsupportedVersion, message, { supported, requested });
}
