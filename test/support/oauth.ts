import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Response } from 'supertest';
import { expect, onTestFinished } from 'vitest';
import type { McpOptions } from '../../src';
import type { Script } from '../../src/testing/script';
import { type Host, type TestTenant, startApp } from './app';
import { Issuer } from './oauth-issuer';
import { ProtectedServer } from './oauth-server';

export const newKey = () => randomBytes(32).toString('base64');

/** An issuer and a server that trusts it. Both stop when the test ends. */
export async function startProtected(clients?: object[], script?: Script) {
  const issuer = await startIssuer(clients);
  const server = await ProtectedServer.start(issuer, script);
  onTestFinished(() => server.mcp.stop());
  return { issuer, server };
}

export async function startIssuer(clients?: object[]) {
  const issuer = await Issuer.start(clients);
  onTestFinished(() => issuer.stop());
  return issuer;
}

/** The app's public address, which exists before the app and outlives it, as a load balancer does. */
export async function startFront() {
  const front = { url: '', target: '', stop: () => http.close().closeAllConnections() };
  const http = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const forwarded = request(front.target + url, { method, headers, agent: false }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  front.url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  return front;
}

export type OAuthApp = Awaited<ReturnType<typeof startOAuthApp>>;

/**
 * An app that is ready for sign-ins, behind a front at `publicUrl`. `toBaseUri` writes that
 * address another way for the `oauthCallbackBaseUri` option.
 */
export async function startOAuthApp(
  options: McpOptions = {},
  {
    toBaseUri = (url: string) => url,
    ...host
  }: Host & { toBaseUri?: (url: string) => string } = {},
) {
  const front = await startFront();
  const publicUrl = toBaseUri(front.url);
  const oauth = { oauthCallbackBaseUri: publicUrl, encryptionKeys: [newKey()] };
  const app = await startApp({ ...oauth, ...options }, host);
  front.target = app.url;
  return { ...app, publicUrl: new URL(publicUrl).origin, close: () => (front.stop(), app.close()) };
}

/** Keeps cookies and follows redirects, and runs no page. */
export class Browser {
  private readonly cookies = new Map<string, string>();

  keep(setCookie: string[] = []): void {
    for (const cookie of setCookie) {
      const [pair = ''] = cookie.split(';');
      this.cookies.set(pair.slice(0, pair.indexOf('=')), pair);
    }
  }

  async open(url: string | URL, method = 'GET') {
    const headers = { cookie: [...this.cookies.values()].join('; ') };
    const response = await fetch(url, { method, headers, redirect: 'manual' });
    this.keep(response.headers.getSetCookie());
    return { status: response.status, headers: response.headers, text: await response.text() };
  }

  /** Signs in at the issuer, and returns the callback address without opening it. */
  async authorize(authorizationUri: string, account = 'alice'): Promise<URL> {
    let url = new URL(authorizationUri);
    url.searchParams.set('login_hint', account);
    while (!url.pathname.endsWith('/oauth/callback')) {
      const { headers, text } = await this.open(url);
      const location = headers.get('location');
      if (!location) throw new Error(`The issuer did not send the browser back: ${text}`);
      url = new URL(location, url);
    }
    return url;
  }
}

type Api = TestTenant['admin'];

/** Starts a sign-in in a new browser, and takes it as far as the callback. */
export async function beginSignIn(api: Api, name: string, account?: string) {
  const started = await api.post(`/mcp-servers/${name}/oauth/start`);
  expect(started.status, started.text).toBe(200);
  const browser = new Browser();
  browser.keep(started.get('Set-Cookie'));
  const asked = new URL(started.body.authorizationUri).searchParams;
  const callback = await browser.authorize(started.body.authorizationUri, account);
  return { browser, callback, asked, started };
}

/** Signs in, and waits until the server's tools are listed. Returns what was asked of the issuer. */
export async function signIn(api: Api, name: string, account?: string) {
  const { browser, callback, asked } = await beginSignIn(api, name, account);
  expect((await browser.open(callback)).text).toContain('<h1>Connected');
  await untilReady(api, name);
  return asked;
}

export async function untilReady(api: Api, name: string) {
  const status = async () => (await api.get(`/mcp-servers/${name}`)).body.status;
  await expect.poll(status).toMatchObject({ state: 'ready' });
}

/** The account that a call ran as, or else the error's code. */
export function accountOf({ body }: Response): string {
  return body.result?.content[0].text ?? body.code;
}
