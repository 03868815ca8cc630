import { setTimeout as sleep } from 'node:timers/promises';
import { McpCatalogError } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpToolDefinition } from '../../../core/common/mcp-types';
import { PRODUCT } from '../../../core/common/product';
import { RPC } from '../../../core/common/rpc-codes';
import { scrubJson } from '../../../core/common/scrub';
import { CLIENT_CAPABILITIES } from '../client-info';
import type { ServerInstructions, ServerProfile } from '../connection';
import type { RemoteCall } from '../remote-call';
import type { HttpTransport } from '../transport/http-transport';
import { mirroredHeaders } from '../transport/mirrored-headers';
import { invalidReply, remoteCode } from '../transport/refusal';
import { MAX_QUESTIONS_PER_CALL, elicit } from './elicitation';
import { instructionsOf } from './instructions';
import { type Session, type SessionListener, capabilitiesOf, changingLists } from './session';
import type { Subscriptions } from './subscriptions';
import { TASKS_EXTENSION, resultOfTask } from './task-extension';

export const STATELESS_VERSION = '2026-07-28';
const MAX_INPUT_ROUNDS = 10;
/** The pause before a round in which the server asked nothing, and only wants to be polled. */
const POLL_DELAY = 250;

const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': STATELESS_VERSION,
  'io.modelcontextprotocol/clientInfo': PRODUCT,
  'io.modelcontextprotocol/clientCapabilities': {
    ...CLIENT_CAPABILITIES,
    extensions: { ...CLIENT_CAPABILITIES.extensions, [TASKS_EXTENSION]: {} },
  },
};
const LOGGED_ENVELOPE = { ...ENVELOPE, 'io.modelcontextprotocol/logLevel': 'debug' };

/**
 * Protocol 2026-07-28, where each request stands alone. Requests go straight to the transport:
 * the SDK's client would refuse a whole list over one bad item, and parse every result twice.
 */
export class StatelessSession implements Session {
  profile!: ServerProfile;
  instructions?: ServerInstructions;
  operations = 0;

  private nextId = 0;
  private subscriptions: Promise<Subscriptions> | undefined;
  private listSubscriptions: Subscriptions | undefined;
  private listening: Promise<void> | undefined;

  constructor(
    readonly transport: HttpTransport,
    private readonly listener: SessionListener,
  ) {
    transport.setProtocolVersion(STATELESS_VERSION);
  }

  get noticesRestart(): boolean {
    return (
      this.listSubscriptions?.isFollowing === true &&
      this.profile.capabilities.tools?.listChanged === true
    );
  }

  async open(call: RemoteCall): Promise<void> {
    const discover = () => this.request('server/discover', {}, call);
    const { supportedVersions, capabilities, instructions } = await discover().catch(
      (error: unknown) => {
        // During a rolling upgrade, a server may refuse the very version that it offers.
        if (offersStateless(error)) return discover();
        throw error;
      },
    );
    if (!includesOurs(supportedVersions)) throw invalidReply('it offers no version that we speak');
    this.profile = {
      dialect: 'stateless',
      protocolVersion: STATELESS_VERSION,
      capabilities: capabilitiesOf(capabilities),
    };
    this.instructions = instructionsOf(instructions, this.transport.endpoint);
  }

  revisit(call: RemoteCall): Promise<void> {
    return this.open(call);
  }

  async request(
    method: string,
    params: JsonObject,
    call: RemoteCall,
    tool?: McpToolDefinition,
  ): Promise<JsonObject> {
    const headers = mirroredHeaders(method, params, tool);
    const envelope = call.options.onLog ? LOGGED_ENVELOPE : ENVELOPE;
    params._meta = Object.assign(params._meta ?? {}, envelope);

    for (let round = 0, sent = params; ; round++) {
      const message = { jsonrpc: '2.0', id: this.nextId++, method, params: sent } as const;
      const { resultType = 'complete', ...result } = await this.transport.request(
        message,
        call,
        headers,
      );
      // The extension's own examples mark the answer to a poll as a task.
      if (resultType === 'complete' || method === 'tasks/get') return result;
      call.sent = true;
      if (resultType === 'task' && method === 'tools/call') {
        return resultOfTask(this, result, call, (requests) => this.answer(requests, call));
      }
      if (resultType !== 'input_required') throw invalidReply('its resultType is unknown');
      if (round === MAX_INPUT_ROUNDS) {
        const message = `The server still wanted input after ${MAX_INPUT_ROUNDS} rounds.`;
        throw new McpCatalogError('server_failed', message);
      }
      const inputResponses = await call.wait(this.answer(result.inputRequests, call));
      sent = { ...params, inputResponses, requestState: result.requestState };
    }
  }

  listen(): Promise<void> {
    const kinds = changingLists(this.profile);
    if (kinds.length === 0) return Promise.resolve();
    const filter = Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true]));
    return (this.listening ??= this.loadSubscriptions().then((loaded) => {
      this.listSubscriptions = loaded;
      return loaded.follow(filter);
    }));
  }

  async subscribe(uri: string, call: RemoteCall): Promise<() => void> {
    const subscriptions = await this.loadSubscriptions();
    return subscriptions.open({ resourceSubscriptions: [uri] }, call.options.timeout);
  }

  close(): void {
    this.transport.close();
  }

  private loadSubscriptions(): Promise<Subscriptions> {
    return (this.subscriptions ??= import('./subscriptions').then(({ Subscriptions }) =>
      Subscriptions.connect(this.transport, this.profile, this.listener),
    ));
  }

  private async answer(requests: unknown, call: RemoteCall): Promise<JsonObject | undefined> {
    const entries = Object.entries(isObject(requests) ? requests : {});
    if (entries.length === 0) return sleep(POLL_DELAY, undefined);
    if (entries.length > MAX_QUESTIONS_PER_CALL) {
      throw invalidReply(`it asks more than ${MAX_QUESTIONS_PER_CALL} questions`);
    }

    const secrets = this.transport.endpoint.credentials();
    const answers = entries.map(async ([key, request]) => {
      if (isObject(request) && request.method === 'elicitation/create') {
        return [key, await elicit(scrubJson(request.params, secrets), call, { key })] as const;
      }
      const message = 'The server asked for sampling or roots, which it is not given.';
      throw new McpCatalogError('server_failed', message);
    });
    return Object.fromEntries(await Promise.all(answers));
  }
}

/** Whether a server refused a protocol version, and named 2026-07-28 as one that it speaks. */
export function offersStateless(error: unknown): boolean {
  if (remoteCode(error) !== RPC.unsupportedVersion) return false;
  const data = (error as McpCatalogError).details.remote?.data;
  return isObject(data) && includesOurs(data.supported);
}

function includesOurs(versions: unknown): boolean {
  return Array.isArray(versions) && versions.includes(STATELESS_VERSION);
}
