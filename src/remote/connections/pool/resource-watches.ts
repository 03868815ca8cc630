import { McpCatalogError } from '../../../core/common/errors';

const MAX_WATCHED_RESOURCES = 256;

export interface Watcher {
  onUpdate: () => void;
  /** The watch is over, although its signal has not aborted. */
  onEnd: (() => void) | undefined;
}

interface Watch {
  /** Every watcher, with the function that removes it. */
  watchers: Map<Watcher, () => void>;
  /** False until the first subscription has succeeded. Until then a new session must not repeat it. */
  established: boolean;
  /** Resolves to the function that unsubscribes. */
  subscription: Promise<() => void>;
}

/**
 * The resources that are watched in one channel. All the watchers of a resource share one
 * subscription.
 */
export class ResourceWatches {
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly subscribe: (uri: string) => Promise<() => void>) {}

  get size(): number {
    return this.watches.size;
  }

  async add(uri: string, watcher: Watcher, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const watch = this.watches.get(uri) ?? this.start(uri);
    const leave = () => {
      signal.removeEventListener('abort', leave);
      watch.watchers.delete(watcher);
      if (watch.watchers.size > 0 || this.watches.get(uri) !== watch) return;
      this.watches.delete(uri);
      watch.subscription.then((unsubscribe) => unsubscribe()).catch(() => {});
    };
    watch.watchers.set(watcher, leave);
    signal.addEventListener('abort', leave);
    try {
      await watch.subscription;
      watch.established = true;
    } catch (error) {
      leave();
      throw error;
    }
  }

  updated(uri: string): void {
    for (const { onUpdate } of this.watches.get(uri)?.watchers.keys() ?? []) tell(onUpdate);
  }

  allMayHaveChanged(): void {
    for (const uri of this.watches.keys()) this.updated(uri);
  }

  /** Subscribes again, since a new session knows nothing of the old one's subscriptions. */
  async renew(): Promise<void> {
    const renewals = [...this.watches]
      .filter(([, watch]) => watch.established)
      .map(([uri, watch]) => (watch.subscription = this.subscribe(uri)).catch(() => end(watch)));
    await Promise.all(renewals);
  }

  endAll(): void {
    const ended = [...this.watches.values()];
    // The watches are forgotten first, so that no unsubscribe is sent to a session that is ending.
    this.watches.clear();
    ended.forEach(end);
  }

  private start(uri: string): Watch {
    if (this.watches.size >= MAX_WATCHED_RESOURCES) {
      const message = `At most ${MAX_WATCHED_RESOURCES} of a server's resources are watched at once.`;
      throw new McpCatalogError('limit_exceeded', message);
    }
    const watch = {
      watchers: new Map<Watcher, () => void>(),
      established: false,
      subscription: this.subscribe(uri),
    };
    this.watches.set(uri, watch);
    return watch;
  }
}

function end({ watchers }: Watch): void {
  for (const [{ onEnd }, leave] of watchers) {
    leave();
    tell(onEnd);
  }
}

/** Calls a watcher asynchronously, so that its failure harms neither the caller nor other watchers. */
function tell(callback: (() => void) | undefined): void {
  Promise.resolve()
    .then(callback)
    .catch(() => {});
}
