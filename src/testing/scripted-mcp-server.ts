import { once } from 'node:events';
import {
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
  createServer,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../core/common/errors';
import type { JsonObject } from '../core/common/json/json';
import type { RecordedCall, RecordedRequest, Script, ScriptedTool } from './script';
import type { ScriptedEra } from './scripted-era';
import { ScriptedExchange } from './scripted-exchange';
import { ScriptedLegacyEra } from './scripted-legacy-era';
import { ScriptedMethods } from './scripted-methods';
import { ScriptedModernEra } from './scripted-modern-era';

/** Returns true if it has dealt with the exchange, false to let the server carry on. */
export type ScriptedInterceptor = (exchange: ScriptedExchange) => boolean | Promise<boolean>;

/** Which requests a fault applies to. */
export interface FaultScope {
  /** A JSON-RPC method such as `"tools/call"`, or an HTTP method such as `"GET"`. Default all. */
  on?: string;
  /** How many requests it strikes. Default all, until it is undone. */
  times?: number;
}

/** An MCP server for tests: it listens on loopback, follows a script and records what it is sent. */
export class ScriptedMcpServer {
  /** Every HTTP request, refused and intercepted ones too. */
  readonly requests: RecordedRequest[] = [];
  /** Every tool call that the server ran. One with `input_required` rounds counts once. */
  readonly calls: RecordedCall[];

  private readonly interceptors = new Set<{ intercept: ScriptedInterceptor }>();
  private readonly methods: ScriptedMethods;
  private era: ScriptedEra;
  private port = 0;
  private readonly http = createServer((request, response) => {
    this.serve(request, response).catch((error: unknown) => {
      if (!response.headersSent) response.writeHead(500);
      response.end(messageOf(error));
    });
  });

  private constructor(private readonly script: Script) {
    this.methods = new ScriptedMethods(script);
    this.calls = this.methods.calls;
    this.era = this.newEra();
    // An idle socket that closes just as a client reuses it would be a fault nobody scripted.
    this.http.keepAliveTimeout = 0;
  }

  static async start(script: Script = {}): Promise<ScriptedMcpServer> {
    const server = new ScriptedMcpServer({ ...script });
    await server.resume();
    return server;
  }

  /** `127.0.0.1:port`, as `allowedPrivateHosts` takes it. */
  get host(): string {
    return `127.0.0.1:${this.port}`;
  }

  /** The endpoint. Any other path is served in the same way. */
  get url(): string {
    return `http://${this.host}/mcp`;
  }

  /** How many standing streams are open. A notification reaches only those. */
  get listeners(): number {
    return this.era.listeners;
  }

  /** Replaces the tools, and says so if the script has `listChanged`. */
  setTools(tools: ScriptedTool[]): void {
    this.script.tools = tools;
    if (this.script.listChanged) this.notify('notifications/tools/list_changed');
  }

  /** Replaces the instructions. A session that is open keeps those of its handshake. */
  setInstructions(instructions: string | undefined): void {
    this.script.instructions = instructions;
  }

  /** Sends a notification on the standing streams. */
  notify(method: string, params?: JsonObject): void {
    this.era.notify(method, params);
  }

  /** Sees each request before the server does. Returns the function that removes it. */
  intercept(intercept: ScriptedInterceptor): () => void {
    const entry = { intercept };
    this.interceptors.add(entry);
    return () => void this.interceptors.delete(entry);
  }

  /** Accepts requests and never answers them. Returns the function that ends the fault. */
  hang(scope: FaultScope = {}): () => void {
    return this.fault(scope, () => true);
  }

  /** Answers with an HTTP status in place of MCP. Returns the function that ends the fault. */
  failWith(
    status: number,
    options: FaultScope & { headers?: OutgoingHttpHeaders; body?: string } = {},
  ): () => void {
    return this.fault(options, (exchange) => {
      exchange.respond(status, options.headers, options.body);
      return true;
    });
  }

  /** Runs tool calls but drops the connection unanswered. Returns the function that ends the fault. */
  dropMidCall({ times }: Pick<FaultScope, 'times'> = {}): () => void {
    return this.fault({ on: 'tools/call', times }, ({ request }) => {
      if (this.script.transport === 'sse') this.http.closeAllConnections();
      else request.socket.destroy();
      return false;
    });
  }

  /** Drops every socket, forgets every session and refuses connections until `resume`. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.http.close(resolve));
    this.http.closeAllConnections();
    this.era = this.newEra();
    await closed;
  }

  /** Listens again, on the same port. */
  async resume(): Promise<void> {
    if (this.http.listening) return;
    await once(this.http.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.http.address() as AddressInfo).port;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.resume();
  }

  private newEra(): ScriptedEra {
    return this.script.era === 'modern'
      ? new ScriptedModernEra(this.methods)
      : new ScriptedLegacyEra(this.script, this.methods);
  }

  private fault({ on, times = Infinity }: FaultScope, strike: ScriptedInterceptor): () => void {
    return this.intercept((exchange) => {
      const applies = [undefined, exchange.request.method].includes(on);
      return (applies || on === exchange.message?.method) && times-- > 0 && strike(exchange);
    });
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange = await ScriptedExchange.read(request, response, this.script.replyAs ?? 'json');
    const { method = '', url: path = '', headers } = request;
    this.requests.push({ method, path, headers, message: exchange.message });
    for (const { intercept } of this.interceptors) {
      if (await intercept(exchange)) return;
    }
    await this.era.serve(exchange);
  }
}
