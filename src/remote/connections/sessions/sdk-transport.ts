import type { JsonObject } from '../../../core/common/json/json';
import {
  ErrorCode,
  type JSONRPCMessage,
  McpError,
  type Transport,
  isJSONRPCResultResponse,
} from '../../../core/common/mcp-sdk';
import type { RemoteCall } from '../remote-call';
import type { HttpTransport, JsonRpcRequest } from '../transport/http-transport';
import { invalidReply } from '../transport/refusal';

/** Carries a message's call through the SDK, which copies symbols, while JSON leaves them out. */
export const CALL = Symbol('call');

export interface OfCall {
  [CALL]?: RemoteCall | undefined;
}

/** Our transport as the 1.x SDK's `Client` wants it. */
export class SdkTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** The call under which the SDK's own `initialize` runs. */
  handshake: RemoteCall | undefined;
  /** What the server answered to it. */
  greeting: JsonObject | undefined;

  constructor(private readonly http: HttpTransport) {}

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage & OfCall): Promise<void> {
    if (!('method' in message && 'id' in message)) {
      const sending = this.http.notify(message);
      return this.handshake && 'method' in message ? this.handshake.wait(sending) : sending;
    }
    const { id } = message;
    const call = message[CALL] ?? (this.handshake as RemoteCall);
    try {
      const answer = await this.http.request(message as JsonRpcRequest, call);
      const result = message.method === 'initialize' ? this.greet(answer) : answer;
      const reply = { jsonrpc: '2.0', id, result } as const;
      // The SDK ignores a reply whose `_meta` it dislikes, which would leave the call waiting.
      if ('_meta' in result && !isJSONRPCResultResponse(reply)) throw invalidReply('bad _meta');
      this.onmessage?.(reply);
    } catch (data) {
      // As a reply, since the SDK never forgets a request whose `send` rejected.
      const error = { code: ErrorCode.InternalError, message: '', data };
      this.onmessage?.({ jsonrpc: '2.0', id, error });
    }
  }

  setProtocolVersion(version: string): void {
    this.http.setProtocolVersion(version);
  }

  async close(): Promise<void> {
    this.http.close();
  }

  /** The SDK would refuse a sloppy `serverInfo`, and hold `instructions` of any size for ever. */
  private greet(greeting: JsonObject): JsonObject {
    this.greeting = greeting;
    const { protocolVersion } = greeting;
    if (typeof protocolVersion !== 'string') throw invalidReply('it names no protocol version');
    return { protocolVersion, capabilities: {}, serverInfo: { name: '', version: '' } };
  }
}

/** Our own error, back out of the one that the SDK wrapped it in. */
export function unwrap(error: unknown): never {
  throw error instanceof McpError && error.data instanceof Error ? error.data : error;
}
