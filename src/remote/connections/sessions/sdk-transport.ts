import type { JsonObject } from '../../../core/common/json/json';
import { type JSONRPCMessage, McpError, type Transport } from '../../../core/common/mcp-sdk';
import { RPC } from '../../../core/common/rpc-codes';
import type { RemoteCall } from '../remote-call';
import type { HttpTransport, JsonRpcRequest } from '../transport/http-transport';
import { invalidReply } from '../transport/refusal';

/**
 * The key under which a server's request carries its call. The SDK copies symbol keys, and JSON
 * leaves them out.
 */
export const CALL = Symbol('call');

export interface OfCall {
  [CALL]?: RemoteCall | undefined;
}

/** Our transport as the 1.x SDK's `Client` wants it. The only request that it makes is `initialize`. */
export class SdkTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Set for a resumed session, so that the SDK makes no handshake. Its value is never sent. */
  sessionId?: string;
  /** The call under which the SDK's own `initialize` runs. */
  handshake: RemoteCall | undefined;
  /** The server's answer to `initialize`. */
  initializeResult: JsonObject | undefined;

  constructor(private readonly http: HttpTransport) {}

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (!('method' in message && 'id' in message)) {
      const sending = this.http.notify(message);
      return this.handshake && 'method' in message ? this.handshake.wait(sending) : sending;
    }
    const { id } = message;
    try {
      const answer = await this.http.request(message as JsonRpcRequest, this.handshake!);
      this.onmessage?.({ jsonrpc: '2.0', id, result: this.keepInitializeResult(answer) });
    } catch (data) {
      // The error is passed as a reply, because the SDK never frees a request whose `send`
      // rejected.
      const error = { code: RPC.internal, message: '', data };
      this.onmessage?.({ jsonrpc: '2.0', id, error });
    }
  }

  setProtocolVersion(version: string): void {
    this.http.setProtocolVersion(version);
  }

  async close(): Promise<void> {
    this.http.close();
  }

  /**
   * Keeps the result of `initialize` and gives the SDK a minimal one. The SDK would refuse a sloppy
   * `serverInfo`, and would keep `instructions` of any size in memory.
   */
  private keepInitializeResult(initializeResult: JsonObject): JsonObject {
    this.initializeResult = initializeResult;
    const { protocolVersion } = initializeResult;
    if (typeof protocolVersion !== 'string') throw invalidReply('it names no protocol version');
    return { protocolVersion, capabilities: {}, serverInfo: { name: '', version: '' } };
  }
}

/** Throws our own error again, without the SDK's error that is wrapped around it. */
export function unwrap(error: unknown): never {
  throw error instanceof McpError && error.data instanceof Error ? error.data : error;
}
