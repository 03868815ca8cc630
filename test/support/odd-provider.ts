import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { startServer } from './app';

export type Answer = [status: number, body?: object | string, headers?: Record<string, string>];
export type Form = Record<string, string>;

/** An OAuth provider that departs from the standards as a test tells it to, which `oidc-provider` cannot. */
export class OddProvider {
  url = '';
  readonly requests: IncomingMessage[] = [];
  readonly tokenRequests: Form[] = [];
  readonly accessTokens = new Set<string>();
  /** The metadata at each well-known path. */
  documents: Record<string, object> = {};
  /** Sees each request first, and may answer it. */
  intercept?: (request: IncomingMessage, form: Form) => Answer | undefined;
  /** Gives an answer with tokens its shape. */
  shape = (tokens: Form): object | string => tokens;

  static async start(): Promise<OddProvider> {
    const provider = new OddProvider();
    const http = createServer((request, response) => void provider.serve(request, response));
    await once(http.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => http.close().closeAllConnections());
    provider.url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
    provider.publish();
    return provider;
  }

  /** Publishes one document, and no other, for the issuer at `path`. */
  publish(fields: object = {}, path = ''): void {
    const metadata = {
      issuer: this.url,
      authorization_endpoint: `${this.url}/authorize`,
      token_endpoint: `${this.url}/token`,
      registration_endpoint: `${this.url}/register`,
      code_challenge_methods_supported: ['S256'],
      ...fields,
    };
    this.documents = { [`/.well-known/oauth-authorization-server${path}`]: metadata };
  }

  /** An MCP server that takes this provider's tokens. `metadata` is its resource metadata. */
  async protect() {
    const server = await startServer();
    const metadata = { resource: server.url, authorization_servers: [this.url] };
    server.intercept((exchange) => {
      const { url, headers } = exchange.request;
      if (this.accessTokens.has(headers.authorization?.slice('Bearer '.length) ?? '')) return false;
      const challenge = `Bearer scope="read", resource_metadata="http://${server.host}/resource"`;
      if (url !== '/resource') exchange.respond(401, { 'www-authenticate': challenge });
      else if (metadata.authorization_servers.length === 0) exchange.respond(403);
      else exchange.respond(200, {}, JSON.stringify(metadata));
      return true;
    });
    return { server, metadata };
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [status, body = '', headers] = this.answer(request, await text(request));
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  }

  private answer(request: IncomingMessage, body: string): Answer {
    const { pathname, searchParams } = new URL(request.url ?? '', this.url);
    const form = Object.fromEntries(
      request.method === 'POST' ? new URLSearchParams(body) : searchParams,
    );
    this.requests.push(request);
    if (pathname === '/token') this.tokenRequests.push(form);
    const answer = this.intercept?.(request, form);
    if (answer) return answer;
    if (pathname === '/register') return [201, { ...JSON.parse(body), client_id: 'registered' }];
    if (pathname === '/authorize')
      return [
        302,
        '',
        { location: `${form.redirect_uri}?code=${randomUUID()}&state=${form.state}` },
      ];
    if (pathname !== '/token')
      return [pathname in this.documents ? 200 : 404, this.documents[pathname]];
    const access_token = randomUUID();
    this.accessTokens.add(access_token);
    return [200, this.shape({ access_token, refresh_token: randomUUID(), expires_in: '3600' })];
  }
}
