import {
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
import { observe } from '../../../core/common/telemetry';
import { bodyLease } from '../../../core/http/request-memory.guard';
import { APPS_EXTENSION, CLIENT_INFO, NO_VALIDATOR } from '../../../remote/connections/client-info';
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

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

/**
 * The SDK's server for one era of the protocol, built once and shared by all callers. Clients
 * choose ids that may collide, so each request is given an id of ours, and its answer is matched by
 * that id. Notifications and questions bypass this server and go through the client's `RpcRequest`.
 */
export class SharedServer extends Server {
  private readonly unanswered = new Map<unknown, RpcRequest>();
  private lastId = 0;
  private readonly inProcessTransport: Transport = {
    start: async () => {},
    close: async () => {},
    send: async (message) => this.deliver(message),
  };

  constructor(versions: string[]) {
    super(CLIENT_INFO, {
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
    if (rpc.response.destroyed) this.unanswered.delete(id);
    else this.inProcessTransport.onmessage?.({ ...request, id });
  }

  /** Like `setRequestHandler`, for a handler that needs to know whose request it is. */
  on<Method extends RequestMethod>(
    method: Method,
    handle: (
      rpc: RpcRequest,
      request: RequestTypeMap[Method],
      mcpReq: ServerContext['mcpReq'],
    ) => Promise<HandlerResultTypeMap[Method]>,
  ): void {
    this.setRequestHandler(method, async (request, { mcpReq }) => {
      const rpc = this.unanswered.get(mcpReq.id)!;
      const work = () => handle(rpc, request, mcpReq);
      // A request with a session may outlive its connection, and holds its parsed body until it ends.
      const lease = bodyLease(rpc.http.request)?.retain();
      try {
        // A listen request lasts as long as its connection, so timing it would distort the request
        // metrics.
        if (method === 'subscriptions/listen') return await work();
        const { protocolVersion } = rpc.client;
        return await observe({ side: 'server', method, protocolVersion, meta: mcpReq._meta }, work);
      } catch (error) {
        // The SDK answers nothing to a request that was cancelled.
        throw mcpReq.signal.aborted ? error : rpcErrorOf(error);
      } finally {
        lease?.release();
      }
    });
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

  private deliver(message: JSONRPCMessage): void {
    if ('method' in message) return;
    const rpc = this.unanswered.get(message.id);
    this.unanswered.delete(message.id);
    rpc?.answer('error' in message ? { error: withoutDump(message.error) } : message);
  }
}
