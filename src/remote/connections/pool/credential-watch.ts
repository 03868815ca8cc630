import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode } from '../../../core/common/errors';
import { contentHash } from '../../../core/common/json/json';
import type { OwnerCredentials } from '../../../registry/credentials/credentials';
import type { ResolvedEndpoint } from '../../../registry/credentials/resolved-endpoint';
import { RemoteCall } from '../remote-call';

/** Listings this soon after sessions were ended are a result of that, and read no secrets. */
const QUIET_PERIOD = 5 * SECOND;

interface CredentialListener {
  /** The sessions must end. It is called before `onRead`, so they end with the old credentials. */
  onSessionsOutdated(): void;
  onRead(resolved: ResolvedEndpoint): void;
  /** This connection found a new value, of which the other connections have not been told. */
  onRotated(endsSessions: boolean): void;
  /** A secret has no value any more, or the server's definition is no longer allowed. */
  onRemoved(): void;
}

interface ReadOptions {
  /** Whether a new value ends the sessions. It does after a save, a refresh or a 401. */
  endsSessions: boolean;
  /** True if every connection to the server was asked to read, so that none needs telling. */
  isAnnounced?: boolean;
}

/**
 * Decides when one connection's secrets are read, and what a new value leads to. Some stores mint
 * a value at each read, so a routine read only replaces the value and leaves the sessions alone.
 */
export class CredentialWatch {
  /** A hash of the credentials in use. It is undefined while there are none that may be sent. */
  private inUse: string | undefined;
  /** The hash of the credentials with which the present sessions were opened. */
  private sessionsHash: string | undefined;
  private sessionsEndedAt = -Infinity;

  private reading: Promise<void> | undefined;
  /** Reads are numbered as they start, so that a slow one cannot bring an old value back. */
  private started = 0;
  private applied = 0;
  /** The number of a read that may end the sessions, until it or a later one has succeeded. */
  private awaited: number | undefined;

  constructor(
    private readonly sources: OwnerCredentials,
    private readonly timeout: number,
    private readonly listener: CredentialListener,
  ) {}

  /** A hash of the credentials in use. */
  get hash(): string | undefined {
    return this.inUse;
  }

  /**
   * Returns a promise if the secrets must be read before anything is sent. While the store is
   * failing, requests go on with the last value, and each tries the store again.
   */
  beforeRequest(): Promise<void> | undefined {
    if (this.inUse !== undefined && this.awaited === undefined) return undefined;
    return this.joinOrRead().catch((error: unknown) => {
      if (this.inUse === undefined) throw error;
    });
  }

  /** The routine read with which a listing picks up a rotated value. */
  async beforeListing(): Promise<void> {
    const isQuiet = performance.now() - this.sessionsEndedAt < QUIET_PERIOD;
    await (isQuiet ? this.beforeRequest() : this.joinOrRead());
  }

  read(options: ReadOptions): Promise<void> {
    const number = ++this.started;
    if (options.endsSessions) this.awaited = number;
    const reading = this.readAndApply(number, options).finally(() => {
      if (this.reading === reading) this.reading = undefined;
    });
    return (this.reading = reading);
  }

  private joinOrRead(): Promise<void> {
    return this.reading ?? this.read({ endsSessions: false });
  }

  private async readAndApply(number: number, { isAnnounced }: ReadOptions): Promise<void> {
    const { resolved, client } = await this.fetch();
    if (number < this.applied) return;
    this.applied = number;

    const hash = contentHash([resolved.url.href, resolved.headers, client ?? null]);
    const isNew = hash !== (this.inUse ?? hash);
    const endsSessions = this.awaited !== undefined && number >= this.awaited;
    if (endsSessions) this.awaited = undefined;
    this.sessionsHash ??= hash;
    if (endsSessions && hash !== this.sessionsHash) {
      this.sessionsHash = hash;
      this.sessionsEndedAt = performance.now();
      this.listener.onSessionsOutdated();
    }
    this.inUse = hash;
    this.listener.onRead(resolved);
    if (isNew && !isAnnounced) this.listener.onRotated(endsSessions);
    await this.discardOutdatedToken(client);
  }

  private async fetch() {
    const { sources, timeout } = this;
    const call = new RemoteCall({ timeout });
    try {
      const resolved = await call.wait(sources.resolve());
      const client = sources.authorizer && (await call.wait(sources.clientCredential()));
      return { resolved, client };
    } catch (error) {
      if (this.inUse !== undefined && hasCode(error, 'server_misconfigured')) {
        this.inUse = undefined;
        this.listener.onRemoved();
      }
      if (!call.stopped) throw error;
      const message = `The secret store did not answer within ${timeout} ms.`;
      throw new McpCatalogError('server_unreachable', message);
    } finally {
      call.finish();
    }
  }

  /** An OAuth token outlives the connection, so its authorizer remembers which client secret got it. */
  private async discardOutdatedToken(client: string | undefined): Promise<void> {
    const { authorizer } = this.sources;
    if (!authorizer) return;
    const isOutdated = client !== (authorizer.clientCredential ?? client);
    authorizer.clientCredential = client;
    if (isOutdated) await authorizer.discard();
  }
}
