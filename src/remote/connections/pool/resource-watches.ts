import { McpCatalogError } from '../../../core/common/errors';

const MAX_WATCHED_RESOURCES = 256;

export interface Watcher {
  onUpdate: () => void;
  /** The watch is over, although its signal has not aborted. */
  onEnd: (() => void) | undefined;
}

interface Watch {
  /** Each with the function that takes it off again. */
  watchers: Map<Watcher, () => void>;
  /** False while the first subscription, which finds a live session by itself, is under way. */
  established: boolean;
  /** Resolves to the function that unsubscribes. */
  subscription: Promise<() => void>;
}

/** Who follows which of one connection's resources. They share one subscription for each. */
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

  /** A new session knows nothing of the old one's subscriptions. */
  async renew(): Promise<void> {
    const renewals = [...this.watches]
      .filter(([, watch]) => watch.established)
      .map(([uri, watch]) => (watch.subscription = this.subscribe(uri)).catch(() => end(watch)));
    await Promise.all(renewals);
  }

  endAll(): void {
    const ended = [...this.watches.values()];
    // First, so that nothing is unsubscribed from a session that is about to end.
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

/** Apart from the caller's stack, so that one watcher's failure harms neither it nor the others. */
function tell(callback: (() => void) | undefined): void {
  Promise.resolve()
    .then(callback)
    .catch(() => {});
}
