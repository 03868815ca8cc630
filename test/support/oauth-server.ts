import type { JsonObject } from '../../src/core/common/json/json';
import type { Script } from '../../src/testing/script';
import type { ScriptedExchange } from '../../src/testing/scripted-exchange';
import { ScriptedMcpServer } from '../../src/testing/scripted-mcp-server';
import type { Issuer } from './oauth-issuer';

export const METADATA_PATH = '/custom/resource.json';

/**
 * An MCP server that takes only its issuer's tokens. Each account sees `whoami`, `leak`, which
 * echoes the token, and a tool that is named after the account.
 */
export class ProtectedServer {
  /** The scope that a tool call needs. */
  callScope = 'read';
  /** The scope that a 401 names. */
  signInScope = 'read';
  /** Refuses every token with 401, or every tool call with 403. */
  alwaysRefuses?: 401 | 403;
  /** Answers every POST to the endpoint, with or without a token. */
  postStatus?: number;
  /** Replaces fields of the resource metadata. */
  metadata: JsonObject = {};

  private constructor(
    readonly mcp: ScriptedMcpServer,
    public issuer: Issuer,
    private readonly isScripted: boolean,
  ) {
    mcp.intercept((exchange) => this.serve(exchange));
  }

  /** With a script, it only checks tokens, and the tools are the script's. */
  static async start(issuer: Issuer, script?: Script): Promise<ProtectedServer> {
    return new ProtectedServer(await ScriptedMcpServer.start(script), issuer, !!script);
  }

  get url(): string {
    return this.mcp.url;
  }

  private async serve(exchange: ScriptedExchange): Promise<boolean> {
    const { request, message } = exchange;
    if (request.url === METADATA_PATH) {
      const metadata = { resource: this.url, authorization_servers: [this.issuer.url] };
      exchange.respond(200, {}, JSON.stringify({ ...metadata, ...this.metadata }));
      return true;
    }
    // As in most legacy SSE servers, a method without a route never reaches the check.
    if (request.url === '/mcp' && request.method === 'POST' && this.postStatus) {
      exchange.respond(this.postStatus);
      return true;
    }
    const bearer = request.headers.authorization?.replace('Bearer ', '') ?? '';
    const token = await this.issuer.find(bearer);
    if (token?.aud?.replace(/\/$/, '') !== this.url || this.alwaysRefuses === 401) {
      return this.challenge(exchange, 401, 'invalid_token', this.signInScope);
    }

    if (this.isScripted) return false;

    const account = token.accountId ?? token.clientId;
    if (message?.method === 'tools/list') {
      const names = ['whoami', 'leak', `of_${account}`];
      const tools = names.map((name) => ({ name, inputSchema: { type: 'object' } }));
      exchange.reply({ result: { tools } });
    } else if (message?.method !== 'tools/call') {
      return false;
    } else if (this.alwaysRefuses || !token.scope?.split(' ').includes(this.callScope)) {
      return this.challenge(exchange, 403, 'insufficient_scope', this.callScope);
    } else if (message.params?.name === 'leak') {
      exchange.reply({ error: { code: -32000, message: `I was sent ${bearer}` } });
    } else {
      exchange.reply({ result: { content: [{ type: 'text', text: account }] } });
    }
    return true;
  }

  private challenge(exchange: ScriptedExchange, status: number, error: string, scope: string) {
    const metadata = `http://${this.mcp.host}${METADATA_PATH}`;
    const header = `Bearer error="${error}", scope="${scope}", resource_metadata="${metadata}"`;
    exchange.respond(status, { 'www-authenticate': header });
    return true;
  }
}
