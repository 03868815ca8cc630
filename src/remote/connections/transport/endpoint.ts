import { USER_AGENT } from '../../../core/common/product';
import { TenantMemory } from '../../../core/memory/memory-budget';
import type { OutboundHttp } from '../../../core/outbound/outbound-http';
import type { Authorizer, Challenge } from '../../../registry/credentials/oauth/tokens/authorizer';
import type { ResolvedEndpoint } from '../../../registry/credentials/resolved-endpoint';

const NONE: string[] = [];

type Sent = Required<Pick<ResolvedEndpoint, 'secrets' | 'credentials' | 'hidden'>>;

/** What to scrub from each kind of reply. */
interface ScrubLists {
  /** The OAuth tokens that the lists were made with. */
  tokens: string[];
  all: string[];
  credentials: string[];
  configured: string[];
}

/** Where a server is and the credentials for it, in the form that each request takes them. */
export class Endpoint {
  origin = '';
  /** The path after any redirect, which is remembered so that not every call has to follow it. */
  path = '';
  headers: string[] = [];
  /** Rises whenever a credential turns out to have changed. */
  revision = 0;
  /** True if the server left its last GET stream unanswered, so the next is not worth waiting for. */
  leavesStreamSilent = false;
  /** What to do if the server refuses the credentials. */
  keyAdvice = '';

  private configuredPath = '';
  /** The current values, then those before the last rotation, which replies in flight may echo. */
  private sent: Sent[] = [];
  /** Kept between calls, since the scrubber works out the encodings of a list only once. */
  private lists: ScrubLists | undefined;

  constructor(
    readonly outbound: OutboundHttp,
    readonly memory: TenantMemory,
    readonly maxBytes: number,
    private readonly readSecrets: (endsSessions: boolean) => Promise<void>,
    readonly authorizer: Authorizer | undefined,
  ) {}

  /** Takes over the address and headers that have just been read from the configuration. */
  update({
    url,
    headers,
    secrets,
    credentials = secrets,
    hidden = [],
    keyAdvice = '',
  }: ResolvedEndpoint): void {
    this.keyAdvice = keyAdvice;
    const [current] = this.sent;
    if (current && secrets.every((value, index) => value === current.secrets[index])) return;
    this.revision++;
    this.origin = url.origin;
    this.path = this.configuredPath = url.pathname + url.search;
    this.headers = Object.entries(headers).flat();
    if (!Object.keys(headers).some((name) => name.toLowerCase() === 'user-agent')) {
      this.headers.push('user-agent', USER_AGENT);
    }
    this.sent = [{ secrets, credentials, hidden }, ...this.sent.slice(0, 1)];
    this.lists = undefined;
  }

  /** A copy that keeps the present address and headers, whatever `update` brings later. */
  snapshot(): Endpoint {
    const { outbound, memory, maxBytes, readSecrets, authorizer } = this;
    return Object.assign(new Endpoint(outbound, memory, maxBytes, readSecrets, authorizer), this);
  }

  forgetRedirect(): void {
    this.path = this.configuredPath;
  }

  /** Everything that an error or a log must not repeat. */
  secrets(): string[] {
    return this.scrubLists().all;
  }

  /**
   * What must be scrubbed even from a successful result. It leaves out values such as a workspace's
   * id.
   */
  credentials(): string[] {
    return this.scrubLists().credentials;
  }

  /**
   * What is scrubbed from tool lists. A tool's version is a hash of the scrubbed definition, so a
   * change here would void stored pins and allow rules.
   */
  configuredSecrets(): string[] {
    return this.scrubLists().configured;
  }

  /** Whether a refused request now has other credentials to be sent with. */
  async reauthorize(
    challenge: Challenge,
    usedRevision: number,
    endsSessions: boolean,
  ): Promise<boolean> {
    // Requests that were refused together need only one new value between them.
    if (this.revision === usedRevision) await this.readSecrets(endsSessions);
    if (this.revision !== usedRevision) return true;
    return (await this.authorizer?.challenged(challenge)) ?? false;
  }

  private scrubLists(): ScrubLists {
    const tokens = this.authorizer?.secrets() ?? NONE;
    if (this.lists?.tokens === tokens) return this.lists;
    const of = (...kinds: (keyof Sent)[]) => [
      ...new Set([...this.sent.flatMap((sent) => kinds.flatMap((kind) => sent[kind])), ...tokens]),
    ];
    return (this.lists = {
      tokens,
      all: of('secrets', 'credentials', 'hidden'),
      credentials: of('credentials'),
      configured: of('secrets'),
    });
  }
}
