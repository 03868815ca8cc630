import {
  Client,
  type DiscoverResult,
  type JSONRPCMessage,
  type SubscriptionFilter,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { MINUTE } from '../../../core/common/duration';
import { McpCatalogError } from '../../../core/common/errors';
import { PRODUCT } from '../../../core/common/product';
import { CLIENT_OPTIONS } from '../client-info';
import type { ServerProfile } from '../connection';
import { RemoteCall } from '../remote-call';
import type { HttpTransport, JsonRpcRequest } from '../transport/http-transport';
import { mirroredHeaders } from '../transport/mirrored-headers';
import { Refusal, remoteCode } from '../transport/refusal';
import { OPENING_WAIT, type SessionListener } from './session';

const ACKNOWLEDGEMENT_TIMEOUT = MINUTE;

/** `subscriptions/listen` of 2026-07-28, on the 2.x SDK's `Client`. It is loaded on demand. */
export class Subscriptions implements Transport {
  readonly hasPerRequestStream = true;
  onmessage?: (message: JSONRPCMessage) => void;
  /**
   * True once the server has agreed to report changed tools. If that stream ends, so does the
   * session.
   */
  isFollowing = false;

  private readonly client = new Client(PRODUCT, CLIENT_OPTIONS);

  private constructor(
    private readonly http: HttpTransport,
    private readonly listener: SessionListener,
  ) {
    http.onMessage = (message) => {
      listener.onNotification(message.method as string, message.params);
      this.onmessage?.(message as JSONRPCMessage);
    };
  }

  static async connect(
    http: HttpTransport,
    { protocolVersion, capabilities }: ServerProfile,
    listener: SessionListener,
  ): Promise<Subscriptions> {
    const subscriptions = new Subscriptions(http, listener);
    const discover = { supportedVersions: [protocolVersion], capabilities } as DiscoverResult;
    await subscriptions.client.connect(subscriptions, { prior: { kind: 'modern', discover } });
    return subscriptions;
  }

  /** Resolves, once the server has acknowledged it, to the function that ends the subscription. */
  async open(filter: SubscriptionFilter, timeout: number): Promise<() => void> {
    const subscription = await this.client.listen(filter, { timeout });
    if (filter.resourceSubscriptions && !subscription.honoredFilter.resourceSubscriptions?.length) {
      void subscription.close();
      throw new McpCatalogError(
        'invalid_request',
        'This server does not report changes to that resource.',
      );
    }
    if (subscription.honoredFilter.toolsListChanged) this.isFollowing = true;
    void subscription.closed.then((cause) => cause === 'local' || this.listener.onLost(this.http));
    return () => void subscription.close();
  }

  /**
   * Subscribes for the life of the session. It never rejects, and waits for the server only
   * briefly.
   */
  follow(filter: SubscriptionFilter): Promise<void> {
    return new Promise((resolve) => {
      let isLate = false;
      const timer = setTimeout(() => {
        isLate = true;
        resolve();
      }, OPENING_WAIT);
      void this.open(filter, ACKNOWLEDGEMENT_TIMEOUT)
        .then(
          () => isLate && this.listener.onGap(),
          (error) => isDeclined(error) || this.listener.onLost(this.http),
        )
        .finally(() => {
          clearTimeout(timer);
          resolve();
        });
    });
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    // The SDK also sends a cancellation, which only stdio needs. Over HTTP, closing the stream is
    // enough.
    if (!('method' in message && 'id' in message)) return;
    await RemoteCall.within({ timeout: Infinity, signal: options?.requestSignal }, (call) =>
      this.http.request(message as JsonRpcRequest, call, mirroredHeaders(message.method, {})),
    );
    options?.onRequestStreamEnd?.();
  }

  async close(): Promise<void> {}
}

/** A server that refuses the subscription is still healthy, and is not asked again. */
function isDeclined(error: unknown): boolean {
  if (error instanceof Refusal) return error.status < 500 && error.code !== 'server_busy';
  return remoteCode(error) !== undefined;
}
