import { MINUTE, SECOND, timerDelay } from '../../../core/common/duration';
import type { JsonObject } from '../../../core/common/json/json';
import {
  Client,
  type JSONRPCMessage,
  type JSONRPCRequest,
  McpError,
} from '../../../core/common/mcp-sdk';
import { PRODUCT } from '../../../core/common/product';
import { RPC } from '../../../core/common/rpc-codes';
import { scrubJson } from '../../../core/common/scrub';
import { CLIENT_CAPABILITIES, CLIENT_OPTIONS } from '../client-info';
import type { ServerInstructions, ServerProfile } from '../connection';
import { RemoteCall } from '../remote-call';
import type { HttpTransport } from '../transport/http-transport';
import { LegacySseStream } from '../transport/legacy-sse-stream';
import { RELATED_TASK, relatedTaskId } from '../transport/running-tasks';
import { StandingStream } from '../transport/standing-stream';
import { elicit } from './elicitation';
import { instructionsOf } from './instructions';
import { CALL, type OfCall, SdkTransport, unwrap } from './sdk-transport';
import { type Session, type SessionListener, capabilitiesOf, changingLists } from './session';

/** Turns the SDK's time-out off, because `RemoteCall` keeps the deadline. */
const NO_TIMEOUT = { timeout: timerDelay(Infinity) };

/** How long a stream that was opened only for a caller's questions outlives the last such call. */
const QUESTION_STREAM_LINGER = MINUTE;
const QUESTION_MODES: unknown[] = ['form', 'url'];

/**
 * A session of protocol versions up to 2025-11-25, over Streamable HTTP or legacy SSE. The SDK's
 * `Client` only makes the handshake and answers the server's requests.
 */
export class StatefulSession implements Session {
  profile!: ServerProfile;
  instructions?: ServerInstructions;
  operations = 0;
  /**
   * Whether the server pings on the GET stream. Some end the session at the first ping that is not
   * answered, so such a stream is never given up.
   */
  isPinged = false;

  private readonly client = new Client(PRODUCT, CLIENT_OPTIONS);
  private readonly adapter: SdkTransport;
  private stream: StandingStream | LegacySseStream | undefined;
  /** The SDK gives its `initialize` the id 0. */
  private lastId = 0;
  private keepStream = false;
  private linger: NodeJS.Timeout | undefined;

  constructor(
    readonly transport: HttpTransport,
    private readonly listener: SessionListener,
  ) {
    this.adapter = new SdkTransport(transport);
    transport.onMessage = (message, call) => this.receive(message, call);
    this.client.fallbackRequestHandler = (request, { signal }) => this.answer(request, signal);
  }

  get noticesRestart(): boolean {
    return this.transport.inSession;
  }

  async open(call: RemoteCall): Promise<void> {
    const { adapter, transport } = this;
    if (transport.dialect === 'sse') {
      this.stream = new LegacySseStream(transport, this.listener);
      this.keepStream = true;
      await call.wait(this.stream.ready);
    }
    adapter.handshake = call;
    await this.client.connect(adapter, NO_TIMEOUT).catch(unwrap);
    const { protocolVersion, capabilities, instructions } = adapter.initializeResult as JsonObject;
    adapter.handshake = adapter.initializeResult = undefined;
    this.profile = {
      dialect: transport.dialect,
      protocolVersion: protocolVersion as string,
      capabilities: capabilitiesOf(capabilities),
    };
    this.instructions = instructionsOf(instructions, transport.endpoint);
  }

  async revisit(call: RemoteCall): Promise<void> {
    if (this.noticesRestart) return;
    const { protocolVersion } = this.profile;
    const params = { protocolVersion, capabilities: CLIENT_CAPABILITIES, clientInfo: PRODUCT };
    // A server may refuse a second `initialize`. If it is down, the listing that follows fails.
    const answer = await this.send('initialize', params, call).catch(() => undefined);
    if (answer) this.instructions = instructionsOf(answer.instructions, this.transport.endpoint);
  }

  /**
   * Continues a stored session, whose handshake was made earlier or elsewhere. It sends nothing.
   */
  async resume(profile: ServerProfile): Promise<this> {
    this.profile = profile;
    this.adapter.sessionId = 'resumed';
    await this.client.connect(this.adapter);
    return this;
  }

  /** Another replica has let go of the GET stream, or is about to. */
  takeStream(isPinged: boolean): void {
    if (this.stream instanceof StandingStream) this.stream.retryIfTaken();
    if (!isPinged) return;
    this.isPinged = this.keepStream = true;
    void this.openStream();
  }

  request(method: string, params: JsonObject, call: RemoteCall): Promise<JsonObject> {
    if (!call.options.onElicitation && !params.task) return this.send(method, params, call);
    // Many servers put their questions on the GET stream, and drop them if there is none. A task's
    // progress has no other way to arrive.
    if (!this.keepStream) {
      this.linger ??= setTimeout(() => this.closeIdleStream(), QUESTION_STREAM_LINGER).unref();
      this.linger.refresh();
    }
    return call.wait(this.openStream()).then(() => this.send(method, params, call));
  }

  async listen(): Promise<void> {
    if (changingLists(this.profile).length === 0) return;
    this.keepStream = true;
    await this.openStream();
  }

  async subscribe(uri: string, call: RemoteCall): Promise<() => void> {
    this.keepStream = true;
    await call.wait(this.openStream());
    await this.send('resources/subscribe', { uri }, call);
    return () => {
      // The subscription is the session's, and another replica may be watching too.
      if (this.transport.sharing?.hasPeers) return;
      RemoteCall.within({ timeout: call.options.timeout }, (unsubscribing) =>
        this.send('resources/unsubscribe', { uri }, unsubscribing),
      ).catch(() => {});
    };
  }

  close(): void {
    clearTimeout(this.linger);
    this.stream?.close();
    this.transport.close();
  }

  /** It bypasses the SDK, which would add only a second timer and a parse of the reply's envelope. */
  private send(method: string, params: JsonObject, call: RemoteCall): Promise<JsonObject> {
    return this.transport.request({ jsonrpc: '2.0', id: ++this.lastId, method, params }, call);
  }

  private async openStream(): Promise<void> {
    if (this.transport.closed) return;
    // The replica that had the stream may have died.
    if (this.stream instanceof StandingStream) this.stream.retryIfTaken(SECOND);
    this.stream ??= new StandingStream(this.transport, this.listener);
    await this.stream.ready;
  }

  private closeIdleStream(): void {
    if (this.keepStream) return;
    if (this.operations > 0) return void this.linger?.refresh();
    this.stream?.close();
    this.stream = undefined;
  }

  private receive({ id, method, params }: JsonObject, call: RemoteCall | undefined): void {
    if (method === 'ping' && !call && this.stream) this.isPinged = this.keepStream = true;
    if (id === undefined && method !== 'notifications/cancelled') {
      return this.listener.onNotification(method as string, params);
    }
    const message = {
      jsonrpc: '2.0',
      method,
      params,
      ...(id !== undefined && { id, [CALL]: call }),
    };
    this.adapter.onmessage?.(message as JSONRPCMessage);
  }

  private async answer(request: JSONRPCRequest & OfCall, withdrawn: AbortSignal) {
    if (request.method !== 'elicitation/create') {
      throw new McpError(RPC.methodNotFound, 'Method not found');
    }
    if (!QUESTION_MODES.includes(request.params?.mode ?? 'form')) {
      throw new McpError(RPC.invalidParams, 'The mode must be form or url');
    }
    const question = scrubJson(request.params, this.transport.endpoint.credentials());
    const taskId = relatedTaskId(request.params);
    if (taskId === undefined) return elicit(question, request[CALL], { withdrawn });
    // The caller made a plain call. A gateway's client would look for the task among its own.
    const answer = await elicit({ ...question, _meta: undefined }, request[CALL], { withdrawn });
    return { ...answer, _meta: { [RELATED_TASK]: { taskId } } };
  }
}
