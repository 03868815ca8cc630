import { setMaxListeners } from 'node:events';
import { SECOND } from '../../../core/common/duration';
import { type JsonObject, contentHash } from '../../../core/common/json/json';
import type { EventMap } from '../../../core/events/event-bus';
import type { LIST_KINDS } from '../../../remote/connections/sessions/session';
import type { Visit } from '../exchange';
import type { ResourceMethods } from '../methods/resource-methods';
import type { Offer, Offers } from '../offers';
import { changeKey } from './list-changes';

/** Changes within this many milliseconds make one notification. */
const GATHERING_TIME = 100;
const RETRY_TIME = 30 * SECOND;
const UPDATED = 'notifications/resources/updated';

export type List = (typeof LIST_KINDS)[number];

/** What a standing stream is for, in either era. */
export interface Interest {
  lists: readonly List[];
  /** Asked again at every change. Undefined ends the stream. */
  uris(): Promise<readonly string[] | undefined>;
  notify(method: string, params?: JsonObject): void;
  end(): void;
}

/**
 * Follows the catalog for one open stream. It compares what its own caller sees before and after,
 * so a change that this caller cannot see makes no notification.
 */
export class Follower {
  private seen?: Record<List, string>;
  private readonly announced = new Map<string, EventMap['list.changed']>();
  private readonly watches = new Set<AbortController>();
  private uris: readonly string[] = [];
  private timer?: NodeJS.Timeout;
  private retry?: NodeJS.Timeout;
  private looking = Promise.resolve();
  private isClosed = false;

  constructor(
    readonly visit: Visit,
    readonly interest: Interest,
    private readonly offers: Offers,
    private readonly resources: ResourceMethods,
  ) {}

  /** Something in the tenant has changed, or a server says that a list has. */
  wake(announced?: EventMap['list.changed']): void {
    if (announced) this.announced.set(changeKey(announced), announced);
    this.timer ??= setTimeout(() => void this.look(), GATHERING_TIME);
  }

  /** Never rejects: what fails is tried again. */
  look(): Promise<void> {
    this.timer = undefined;
    return (this.looking = this.looking.then(() => this.compare()).catch(() => this.tryLater()));
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearTimeout(this.retry);
    for (const watch of this.watches) watch.abort();
  }

  private async compare(): Promise<void> {
    const uris = await this.interest.uris();
    if (!uris) return this.interest.end();
    const offer = await this.offers.of(this.visit.caller, this.visit.scope);
    if (this.isClosed) return;

    const before = this.seen;
    const announced = [...this.announced.values()];
    this.announced.clear();
    const isTold = (list: List) =>
      announced.some(
        ({ kind, server, owner }) => kind === list && offer.servers.get(server)?.owner.id === owner,
      );
    this.seen = {
      tools: this.offers.fingerprint(offer),
      resources: sourcesOf(offer, 'resources') + offer.readableUris.join(),
      prompts: sourcesOf(offer, 'prompts'),
    };
    for (const list of this.interest.lists) {
      if (!before || (before[list] === this.seen[list] && !isTold(list))) continue;
      this.interest.notify(`notifications/${list}/list_changed`);
    }
    // A slow server must not hold up later comparisons. The first is awaited by the client.
    const watching = this.watch(uris);
    if (!before) await watching;
  }

  /**
   * A watch ends with its connection, so after every change all are made again. The old
   * ones go only then, so that a subscription which has survived is kept without a gap.
   */
  private async watch(uris: readonly string[]): Promise<void> {
    const replaced = [...this.watches];
    const current = new AbortController();
    setMaxListeners(0, current.signal);
    this.watches.add(current);
    this.uris = uris;
    const start = (uri: string) => {
      const onUpdate = () => {
        if (this.uris.includes(uri)) this.interest.notify(UPDATED, { uri });
      };
      return this.resources.watch(this.visit, uri, onUpdate, current.signal, () => this.wake());
    };
    await Promise.all(uris.map((uri) => start(uri).catch(() => this.tryLater())));
    for (const old of replaced) {
      this.watches.delete(old);
      old.abort();
    }
  }

  private tryLater(): void {
    clearTimeout(this.retry);
    if (!this.isClosed) this.retry = setTimeout(() => this.wake(), RETRY_TIME).unref();
  }
}

function sourcesOf({ servers }: Offer, capability: List): string {
  const sources = [...servers.values()].filter((entry) => entry.capabilities[capability]);
  return contentHash(sources.map(({ server }) => server.connectionId));
}
