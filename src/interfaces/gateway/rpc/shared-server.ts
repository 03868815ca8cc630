import {
  type CallToolRequest,
  type HandlerResultTypeMap,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestMethod,
  type RequestTypeMap,
  type Result,
  Server,
  type ServerContext,
  type Transport,
} from '@modelcontextprotocol/server';
import { Cancellation, type McpCancelSignal } from '../../../core/common/cancellation';
import { PRODUCT } from '../../../core/common/product';
import { observe } from '../../../core/common/telemetry';
import { bodyLease } from '../../../core/http/request-memory.guard';
import { APPS_EXTENSION, NO_VALIDATOR } from '../../../remote/connections/client-info';
import { isPlainCall } from './plain-call';
import { rpcErrorOf } from './rpc-error';
import type { RpcRequest } from './rpc-request';
import { withoutDump } from './validator-errors';

const CAPABILITIES = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
  logging: {},
  extensions: { [APPS_EXTENSION]: {} },
};

/** What a handler may use of the SDK's context for a request. */
export type RequestContext = Pick<
  ServerContext['mcpReq'],
  'method' | '_meta' | 'requestState' | 'inputResponses'
> & { signal: McpCancelSignal };

type MethodHandler<Method extends RequestMethod> = (
  rpc: RpcRequest,
  request: RequestTypeMap[Method],
  context: RequestContext,
) => Promise<HandlerResultTypeMap[Method]>;

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

/**
 * The SDK's server for one era of the protocol, built once and shared by all callers. Clients
 * choose ids that may collide, so each request is given an id of ours, and its answer is matched by
 * that id. Notifications and questions bypass this server and go through the client's `RpcRequest`.
 */
export class SharedServer extends Server {
  private readonly unanswered = new Map<unknown, RpcRequest>();
  private lastId = 0;
  private callTool!: MethodHandler<'tools/call'>;
  private readonly inProcessTransport: Transport = {
    start: async () => {},
    close: async () => {},
    send: async (message) => this.deliver(message),
  };

  constructor(versions: string[]) {
    super(PRODUCT, {
      capabilities: CAPABILITIES,
      supportedProtocolVersions: versions,
      jsonSchemaValidator: NO_VALIDATOR,
    });
    this._negotiatedProtocolVersion = versions[0];
  }

  start(): Promise<void> {
    return this.connect(this.inProcessTransport);
  }

  serve(rpc: RpcRequest, request: JSONRPCRequest): void {
    if (rpc.response.destroyed) return;
    if (isPlainCall(request, rpc.isModern)) return void this.servePlainCall(rpc, request);

    const id = ++this.lastId;
    this.unanswered.set(id, rpc);
    rpc.cancel = () => {
      if (!this.unanswered.delete(id)) return;
      const params = { requestId: id };
      this.inProcessTransport.onmessage?.({
        jsonrpc: '2.0',
        method: 'notifications/cancelled',
        params,
      });
      rpc.open().end();
    };
    this.inProcessTransport.onmessage?.({ ...request, id });
  }

  /** Like `setRequestHandler`, for a handler that needs to know whose request it is. */
  on<Method extends RequestMethod>(method: Method, handle: MethodHandler<Method>): void {
    if (method === 'tools/call') this.callTool = handle as unknown as typeof this.callTool;
    this.setRequestHandler(method, (request, { mcpReq }) =>
      run(handle, this.unanswered.get(mcpReq.id)!, request, mcpReq),
    );
  }

  /** Adds fields for this caller to the SDK's own answer to a method. */
  addTo(method: RequestMethod, fieldsFor: (rpc: RpcRequest) => Promise<object>): void {
    this.use(method, async (request, context, next) => {
      const rpc = this.unanswered.get(context.mcpReq.id)!;
      const result = await next(request, context);
      try {
        return { ...result, ...(await fieldsFor(rpc)) };
      } catch (error) {
        throw rpcErrorOf(error);
      }
    });
  }

  /**
   * Skips the SDK's wrapper for tool calls, which would validate the request a second time, and the
   * result as well.
   */
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    return method === 'tools/call' ? handler : super._wrapHandler(method, handler);
  }

  /**
   * Nearly every request is a tool call in which the SDK would find nothing to check or take out.
   * Its dispatch is slow, so only its encoding of the answer is used.
   */
  private async servePlainCall(rpc: RpcRequest, request: CallToolRequest): Promise<void> {
    const signal = new Cancellation();
    let isOver = false;
    rpc.cancel = () => {
      if (isOver) return;
      isOver = true;
      signal.abort();
      rpc.open().end();
    };
    const { method, params } = request;
    const codec = this._wireCodec();
    let answer: Parameters<RpcRequest['answer']>[0];
    try {
      const context = { method, signal, _meta: params._meta, requestState: noState };
      const result = await run(this.callTool, rpc, request, context);
      answer = { result: codec.encodeResult(method, result, this._outboundServerInfo()) };
    } catch (error) {
      if (isOver) return;
      const failure = rpcErrorOf(error).toJSON();
      answer = { error: { ...failure, code: codec.encodeErrorCode(failure.code) } };
    }
    if (isOver) return;
    isOver = true;
    rpc.answer(answer);
  }

  private deliver(message: JSONRPCMessage): void {
    if ('method' in message) return;
    const rpc = this.unanswered.get(message.id);
    this.unanswered.delete(message.id);
    rpc?.answer('error' in message ? { error: withoutDump(message.error) } : message);
  }
}

async function run<Method extends RequestMethod>(
  handle: MethodHandler<Method>,
  rpc: RpcRequest,
  request: RequestTypeMap[Method],
  context: RequestContext,
): Promise<HandlerResultTypeMap[Method]> {
  const { method, _meta: meta, signal } = context;
  const work = () => handle(rpc, request, context);
  // A request with a session may outlive its connection, and holds its parsed body until it ends.
  const lease = bodyLease(rpc.http.request)?.retain();
  try {
    // A listen request lasts as long as its connection, so timing it would distort the request
    // metrics.
    if (method === 'subscriptions/listen') return await work();
    const { protocolVersion } = rpc.client;
    return await observe({ side: 'server', method, protocolVersion, meta }, work);
  } catch (error) {
    // Nothing is answered to a request that was cancelled.
    throw signal.aborted ? error : rpcErrorOf(error);
  } finally {
    lease?.release();
  }
}

function noState(): undefined {}
