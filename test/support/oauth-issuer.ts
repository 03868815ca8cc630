import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider, { type Context } from 'oidc-provider';
import { createMemoryAdapter } from 'oidc-provider/lib/adapters/memory_adapter.js';

const SCOPES = ['read', 'write', 'admin'];
const HOUR = 3600;
const SIGNING_KEY = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;

/** A real `oidc-provider` on loopback, with rotating refresh tokens. It signs in the `login_hint`. */
export class Issuer {
  readonly requests: IncomingMessage[] = [];
  /** The `grant_type` of each token request that reached the provider. */
  readonly tokenRequests: string[] = [];
  /** The client assertion of each request that had one. */
  readonly assertions: string[] = [];
  readonly accessTokens: string[] = [];
  readonly refreshTokens: string[] = [];
  /** Every token and client secret that it has handed out. */
  readonly secrets: string[] = [];
  registrations = 0;
  /** In seconds, for the access tokens issued from now on. */
  lifetime = HOUR;
  /** Replaces fields of the metadata. */
  metadata: Record<string, unknown> = {};
  /** Replaces fields of the answer to a registration. */
  registration: Record<string, unknown> = {};
  /** Sees each request first, and returns true if it has answered. */
  intercept?: (request: IncomingMessage, response: ServerResponse) => boolean | Promise<boolean>;

  url = '';
  private provider!: Provider;
  private readonly http = createServer((request, response) => void this.serve(request, response));

  static async start(clients: object[] = []): Promise<Issuer> {
    const issuer = new Issuer();
    await once(issuer.http.listen(0, '127.0.0.1'), 'listening');
    issuer.url = `http://127.0.0.1:${(issuer.http.address() as AddressInfo).port}`;
    issuer.provider = new Provider(issuer.url, issuer.configuration(clients));
    issuer.provider.use((context, next) => next().then(() => issuer.observe(context)));
    return issuer;
  }

  get refreshes(): number {
    return this.tokenRequests.filter((type) => type === 'refresh_token').length;
  }

  /** What a token stands for, while it is valid. */
  async find(token: string) {
    const { AccessToken, ClientCredentials, RefreshToken } = this.provider;
    const models = [AccessToken, ClientCredentials, RefreshToken];
    return (await Promise.all(models.map((model) => model.find(token)))).find(Boolean);
  }

  async valid(tokens: string[]): Promise<string[]> {
    const found = await Promise.all(tokens.map((token) => this.find(token)));
    return tokens.filter((_, index) => found[index]);
  }

  async revoke(tokens: string[]): Promise<void> {
    for (const token of tokens) await (await this.find(token))?.destroy();
  }

  /** Answers a path itself. Returns the function that ends the fault. */
  fail(path: string, status: number, body: object = {}, headers = {}): () => void {
    this.intercept = (request, response) => {
      if (request.url !== path) return false;
      response.writeHead(status, headers).end(JSON.stringify(body));
      return true;
    };
    return () => (this.intercept = undefined);
  }

  async stop(): Promise<void> {
    const closed = once(this.http.close(), 'close');
    this.http.closeAllConnections();
    await closed;
  }

  private configuration(clients: object[]) {
    const lifetime = () => this.lifetime;
    return {
      clients,
      adapter: createMemoryAdapter(),
      clientBasedCORS: () => false,
      renderError: (context: Context, error: object) => void (context.body = { ...error }),
      clientDefaults: { id_token_signed_response_alg: 'ES256' },
      clockTolerance: 0,
      jwks: { keys: [SIGNING_KEY.export({ format: 'jwk' })] },
      scopes: ['openid', 'offline_access', ...SCOPES],
      rotateRefreshToken: true,
      findAccount: (_: unknown, accountId: string) => ({
        accountId,
        claims: () => ({ sub: accountId }),
      }),
      ttl: {
        AccessToken: lifetime,
        ClientCredentials: lifetime,
        IdToken: HOUR,
        RefreshToken: HOUR,
        Grant: HOUR,
        Session: HOUR,
        Interaction: HOUR,
      },
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        registration: { enabled: true },
        revocation: { enabled: true, allowedPolicy: () => true },
        resourceIndicators: { getResourceServerInfo: () => ({ scope: SCOPES.join(' ') }) },
      },
    };
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.requests.push(request);
    if (await this.intercept?.(request, response)) return;
    if (!request.url?.startsWith('/interaction/'))
      return this.provider.callback()(request, response);

    const { params } = await this.provider.interactionDetails(request, response);
    const accountId = params.login_hint;
    const grant = new this.provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await this.provider.interactionFinished(request, response, result);
  }

  private observe({ oidc, body }: Context): void {
    const given = (field: string) => (typeof body?.[field] === 'string' ? [body[field]] : []);
    if (oidc?.route === 'discovery') Object.assign(body, this.metadata);
    if (oidc?.route === 'registration') {
      this.registrations++;
      Object.assign(body, this.registration);
    }
    if (oidc?.route === 'token') this.tokenRequests.push(oidc.params?.grant_type ?? '');
    if (oidc?.params?.client_assertion) this.assertions.push(oidc.params.client_assertion);
    this.accessTokens.push(...given('access_token'));
    this.refreshTokens.push(...given('refresh_token'));
    this.secrets.push(...['access_token', 'refresh_token', 'client_secret'].flatMap(given));
  }
}
