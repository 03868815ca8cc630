import { setMaxListeners } from 'node:events';
import {
  CLIENT_CAPABILITIES_META_KEY,
  type InboundModernRoute,
  type JSONRPCMessage,
  type JSONRPCRequest,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
  classifyInboundRequest,
  isInitializeRequest,
  isJSONRPCRequest,
} from '@modelcontextprotocol/server';
import { isObject } from '../../core/common/json/json';
import { RPC } from '../../core/common/rpc-codes';
import { excerpt } from '../../core/common/text';
import { bodyText, refuseChangedNumbers } from '../../core/http/body-reader';
import { EventStream } from '../../core/http/event-stream';
import { rawRequest, rawResponse, send } from '../../core/http/platform';
import { STATELESS_VERSION } from '../../remote/connections/sessions/stateless-session';
import { type Client, Exchange, type Outlet, type Visit, questionModesOf } from './exchange';
import { checkMirroredHeaders, headerMismatch } from './http/mirrored-header-check';
import type { Methods } from './methods/methods';
import { RpcError } from './rpc-error';
import type { SessionTraffic } from './sessions/session-traffic';
import { SharedServer } from './shared-server';

/** What the protocol says to assume of a client that names no version. */
const UNNAMED_VERSION = '2025-03-26';
const LAST_VERSION_WITH_BATCHES = '2025-03-26';
/** Small, since the host's guards count a batch as one request. */
const MAX_BATCH_MESSAGES = 20;

/** Sorts each POST into its era. This file loads the 2.6 SDK, so it is itself loaded on first use. */
export class Endpoint {
  private readonly legacy = new SharedServer(SUPPORTED_PROTOCOL_VERSIONS);
  private readonly modern = new SharedServer([STATELESS_VERSION]);

  private constructor(private readonly sessions: SessionTraffic) {}

  static async start(methods: Methods, sessions: SessionTraffic): Promise<Endpoint> {
    const endpoint = new Endpoint(sessions);
    for (const server of [endpoint.legacy, endpoint.modern]) {
      methods.install(server);
      await server.start();
    }
    return endpoint;
  }

  async post(visit: Visit): Promise<void> {
    const { headers } = rawRequest(visit.request);
    const version = headers['mcp-protocol-version'] as string | undefined;
    const body = messageOf(visit);
    if (isPlainlyLegacy(body, version)) return this.postLegacy(visit, body, version);
    if (isPlainlyModernCall(body, version)) return this.serveModern(visit, body);
    const route = classifyInboundRequest({
      httpMethod: 'POST',
      protocolVersionHeader: version,
      mcpMethodHeader: headers['mcp-method'] as string | undefined,
      body,
    });
    if (route.kind === 'reject') {
      throw new RpcError(route.code, route.message, route.data, route.httpStatus);
    }
    if (route.kind === 'modern') return this.postModern(visit, route, version);
    if (Array.isArray(body)) return this.postBatch(visit, body as JSONRPCMessage[], version);
    return this.postLegacy(visit, body as JSONRPCMessage, version);
  }

  private postModern(visit: Visit, route: InboundModernRoute, version?: string) {
    const { revision } = route.classification;
    if (revision !== STATELESS_VERSION) throw unsupported(revision, [STATELESS_VERSION]);
    if (route.messageKind !== 'request') return send(visit.reply, 202, {});
    if (version === undefined) throw headerMismatch('MCP-Protocol-Version');
    this.serveModern(visit, route.message);
  }

  private serveModern(visit: Visit, request: JSONRPCRequest): void {
    const { id, method, params = {} } = request;
    checkMirroredHeaders(visit.request, method, params);

    const client: Client = {
      protocolVersion: STATELESS_VERSION,
      questionModes: questionModesOf(params._meta?.[CLIENT_CAPABILITIES_META_KEY]),
      logLevel: (params._meta?.[LOG_LEVEL_META_KEY] ?? null) as Client['logLevel'],
    };
    this.modern.serve(new Exchange(visit, id, true, client), request);
  }

  private async postLegacy(visit: Visit, message: JSONRPCMessage, version = UNNAMED_VERSION) {
    if (isRequest(message) && message.method === 'initialize')
      return this.initialize(visit, message);
    requireLegacy(version);
    const session = await this.sessions.of(visit);
    if (!isRequest(message)) {
      await this.sessions.receive(visit, session, message);
      return send(visit.reply, 202, {});
    }
    const client = session ?? anonymous(version);
    this.legacy.serve(new Exchange(visit, message.id, false, client, session), message);
  }

  /** The answers share one stream, which ends with the last of them. */
  private async postBatch(visit: Visit, messages: JSONRPCMessage[], version = UNNAMED_VERSION) {
    requireLegacy(version);
    const session = await this.sessions.of(visit);
    const client = session ?? anonymous(version);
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
      if (!isRequest(message)) await this.sessions.receive(visit, session, message);
    }
    let unanswered = requests.length;
    if (unanswered === 0) return send(visit.reply, 202, {});

    setMaxListeners(0, rawResponse(visit.reply));
    const stream = new EventStream(visit.reply);
    const outlet: Outlet = {
      send: (event, data) => stream.send(event, data),
      end: () => --unanswered === 0 && stream.end(),
    };
    for (const request of requests) {
      this.legacy.serve(new Exchange(visit, request.id, false, client, session, outlet), request);
    }
  }

  private async initialize(visit: Visit, request: JSONRPCRequest): Promise<void> {
    const { id } = request;
    if (isInitializeRequest(request)) {
      const { protocolVersion: asked, capabilities } = request.params;
      const [newest = asked] = SUPPORTED_PROTOCOL_VERSIONS;
      const version = SUPPORTED_PROTOCOL_VERSIONS.includes(asked) ? asked : newest;
      const token = await this.sessions.start(visit, version, questionModesOf(capabilities));
      rawResponse(visit.reply).setHeader('mcp-session-id', token);
    }
    this.legacy.serve(new Exchange(visit, id, false, anonymous(UNNAMED_VERSION)), request);
  }
}

function messageOf({ request }: Visit): unknown {
  const text = bodyText(request);
  let message: unknown;
  try {
    message = JSON.parse(text);
  } catch {
    throw new RpcError(RPC.parseError, 'The body is not valid JSON.');
  }
  refuseChangedNumbers(text);
  return message;
}

function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return 'method' in message && 'id' in message;
}

/** Spares most calls the SDK's classification, which tries three schemas in turn. */
function isPlainlyLegacy(body: unknown, version = ''): body is JSONRPCRequest {
  return (
    SUPPORTED_PROTOCOL_VERSIONS.includes(version) &&
    isJSONRPCRequest(body) &&
    body.params?._meta?.[PROTOCOL_VERSION_META_KEY] === undefined
  );
}

/** The same for 2026-07-28. The SDK's server checks the rest of `_meta` in any case. */
function isPlainlyModernCall(body: unknown, version?: string): body is JSONRPCRequest {
  return (
    version === STATELESS_VERSION &&
    isJSONRPCRequest(body) &&
    body.method === 'tools/call' &&
    body.params?._meta?.[PROTOCOL_VERSION_META_KEY] === version &&
    isObject(body.params._meta[CLIENT_CAPABILITIES_META_KEY])
  );
}

function requireLegacy(version: string): void {
  if (SUPPORTED_PROTOCOL_VERSIONS.includes(version)) return;
  throw unsupported(version, [STATELESS_VERSION, ...SUPPORTED_PROTOCOL_VERSIONS]);
}

function anonymous(protocolVersion: string): Client {
  return { protocolVersion, questionModes: [], logLevel: null };
}

function unsupported(version = '', supported: string[]): RpcError {
  const requested = excerpt(version, 64);
  const message = `The protocol version "${requested}" is not one of ${supported.join(', ')}.`;
  return new RpcError(RPC.unsupportedVersion, message, { supported, requested });
}
