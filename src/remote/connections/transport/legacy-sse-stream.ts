import { McpCatalogError, hasCode, misconfigured } from '../../../core/common/errors';
import { unreachable } from '../../../core/outbound/http-errors';
import type { SessionListener } from '../sessions/session';
import type { HttpTransport } from './http-transport';
import type { McpExchange } from './mcp-exchange';
import { invalidReply } from './refusal';

/** The one stream on which a legacy SSE server sends everything. The session ends with it. */
export class LegacySseStream {
  /** Resolves once the server has said where to post. */
  readonly ready: Promise<void>;
  private exchange: McpExchange | undefined;

  constructor(transport: HttpTransport, listener: SessionListener) {
    const { endpoint } = transport;
    this.ready = new Promise((resolve, reject) => {
      this.exchange = transport.stream({
        lastEventId: undefined,
        retry: undefined,
        onOpen() {},
        onMessage: (message, bytes) => transport.receive(message, bytes),
        onEndpoint(location) {
          const base = endpoint.origin + endpoint.path;
          const url = URL.canParse(location, base) ? new URL(location, base) : undefined;
          if (url?.origin !== endpoint.origin) return reject(otherOrigin());
          transport.postPath = url.pathname + url.search;
          resolve();
        },
        onClose(error) {
          reject(unreachable(endpoint.origin, error ?? invalidReply('its event stream ended')));
          transport.close(errorForCalls(error, transport.inFlight));
          listener.onLost(transport);
        },
      });
      this.exchange.start();
    });
  }

  close(): void {
    this.exchange?.abort();
  }
}

/**
 * With several calls in flight, we cannot tell whose reply broke a limit, so none is blamed for it.
 */
function errorForCalls(error: unknown, inFlight: number): unknown {
  const isCauseUnknown = inFlight > 1 && hasCode(error, 'response_too_large', 'server_failed');
  return isCauseUnknown ? new Error('a message on its stream broke a limit') : error;
}

function otherOrigin(): McpCatalogError {
  return misconfigured(
    "The server asks for its messages to be sent to another origin, which is not done. Make the endpoint the server's own public address.",
  );
}
