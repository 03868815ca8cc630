import { setMaxListeners } from 'node:events';
import AsyncLock from 'async-lock';
import { SECOND } from '../../../core/common/duration';
import { type JsonObject, contentHash } from '../../../core/common/json/json';
import type { EventMap } from '../../../core/events/event-bus';
import type { LIST_KINDS } from '../../../remote/connections/sessions/session';
import type { ServedCatalog, ServedCatalogs } from '../catalog/served-catalogs';
import type { GatewayRequest } from '../http/gateway-request';
import type { ResourceMethods } from '../methods/resource-methods';
import { changeKey } from './list-change-relay';

/** Changes within this many milliseconds make one notification. */
const DEBOUNCE_TIME = 100;
const RETRY_TIME = 30 * SECOND;
const UPDATED = 'notifications/resources/updated';

export type ListName = (typeof LIST_KINDS)[number];

/** What a client wants to be told on a long-lived stream, and how to tell it. */
export interface StreamSubscription {
  lists: readonly ListName[];
  /**
   * The resources that the client subscribes to, read again after every change. Undefined means
   * that the session is gone, and ends the stream.
   */
  uris(): Promise<readonly string[] | undefined>;
  notify(method: string, params?: JsonObject): void;
  end(): void;
}

/**
 * Sends the notifications of one open stream. It compares what the stream's caller sees before and
 * after each change, so that a change which is hidden from this caller sends nothing.
 */
export class ChangeNotifier {
  private seen?: Record<ListName, string>;
  private readonly announced = new Map<string, EventMap['list.changed']>();
  private readonly watches = new Set<AbortController>();
  private uris: readonly string[] = [];
  private timer?: NodeJS.Timeout;
  private retry?: NodeJS.Timeout;
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private isClosed = false;

  constructor(
    readonly http: GatewayRequest,
    readonly subscription: StreamSubscription,
    private readonly servedCatalogs: ServedCatalogs,
    private readonly resources: ResourceMethods,
  ) {}

  /**
   * Schedules a comparison, because something in the tenant has changed or a server has announced
   * that one of its lists has.
   */
  scheduleCheck(announced?: EventMap['list.changed']): void {
    if (announced) this.announced.set(changeKey(announced), announced);
    this.timer ??= setTimeout(() => void this.check(), DEBOUNCE_TIME);
  }

  /**
   * Compares now, after any comparison that is still running. It never rejects, and tries again
   * later after a failure.
   */
  check(): Promise<void> {
    this.timer = undefined;
    return this.lock.acquire('compare', () => this.compare()).catch(() => this.tryLater());
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearTimeout(this.retry);
    for (const watch of this.watches) watch.abort();
  }

  private async compare(): Promise<void> {
    const uris = await this.subscription.uris();
    if (!uris) return this.subscription.end();
    const served = await this.servedCatalogs.of(this.http.caller, this.http.target);
    if (this.isClosed) return;

    const before = this.seen;
    const announced = [...this.announced.values()];
    this.announced.clear();
    const wasAnnounced = (list: ListName) =>
      announced.some(
        ({ kind, server, owner }) =>
          kind === list && served.servers.get(server)?.owner.id === owner,
      );
    this.seen = {
      tools: this.servedCatalogs.fingerprint(served),
      resources: sourcesOf(served, 'resources') + served.readableUris.join(),
      prompts: sourcesOf(served, 'prompts'),
    };
    for (const list of this.subscription.lists) {
      if (!before || (before[list] === this.seen[list] && !wasAnnounced(list))) continue;
      this.subscription.notify(`notifications/${list}/list_changed`);
    }
    // Only the first comparison waits for the subscriptions, because the client is waiting for
    // them. Later ones must not be held up by a slow server.
    const watching = this.watch(uris);
    if (!before) await watching;
  }

  /**
   * Subscribes to all the resources again, since a change may have closed the connection that a
   * subscription used. The old subscriptions are dropped only afterwards, so that no update is
   * missed in between.
   */
  private async watch(uris: readonly string[]): Promise<void> {
    const replaced = [...this.watches];
    const current = new AbortController();
    setMaxListeners(0, current.signal);
    this.watches.add(current);
    this.uris = uris;
    const start = (uri: string) => {
      const onUpdate = () => {
        if (this.uris.includes(uri)) this.subscription.notify(UPDATED, { uri });
      };
      return this.resources.watch(this.http, uri, onUpdate, current.signal, () =>
        this.scheduleCheck(),
      );
    };
    await Promise.all(uris.map((uri) => start(uri).catch(() => this.tryLater())));
    for (const old of replaced) {
      this.watches.delete(old);
      old.abort();
    }
  }

  private tryLater(): void {
    clearTimeout(this.retry);
    if (!this.isClosed) this.retry = setTimeout(() => this.scheduleCheck(), RETRY_TIME).unref();
  }
}

function sourcesOf({ servers }: ServedCatalog, capability: ListName): string {
  const sources = [...servers.values()].filter((entry) => entry.capabilities[capability]);
  return contentHash(sources.map(({ server }) => server.connectionId));
}
