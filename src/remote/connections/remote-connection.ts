import { McpCatalogError, hasCode } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import type { McpToolDefinition, McpToolResult } from '../../core/common/mcp-types';
import { RPC } from '../../core/common/rpc-codes';
import { observe } from '../../core/common/telemetry';
import { hostOf, portOf } from '../../core/outbound/address-rules';
import type { Server } from '../../registry/servers/server.entity';
import type {
  Connection,
  Discovered,
  ExpectedTool,
  ListKind,
  Listed,
  RequestOptions,
  SessionUser,
} from './connection';
import { LISTS, listAll } from './paging';
import type { Channel } from './pool/channel';
import type { ServerChannels } from './pool/server-channels';
import { RemoteCall } from './remote-call';
import { toolResultOf, withoutCredentials } from './results';
import { retryAfterLinks } from './sessions/required-links';
import type { Session } from './sessions/session';
import { callAsTask } from './sessions/task-call';
import { remoteCode } from './transport/refusal';

/**
 * Sends requests to one server: in the user's own session, or in discovery's if there is no
 * `user`.
 */
export class RemoteConnection implements Connection {
  constructor(
    private readonly channels: ServerChannels,
    private readonly user?: SessionUser,
  ) {}

  get sessionKey(): string | undefined {
    return this.user && this.channels.mayHaveOwnSession(this.user) ? this.user.key : undefined;
  }

  discover(): Promise<Discovered> {
    const { follower } = this.channels.main;
    return this.observed('tools/list', undefined, (trace) => {
      follower.discoveries++;
      return this.listToolsAfresh(trace).finally(() => follower.discoveries--);
    });
  }

  list(kind: ListKind, signal?: AbortSignal): Promise<Listed> {
    return this.observed(LISTS[kind].method, undefined, (trace) => {
      const call = new RemoteCall({ timeout: this.channels.plan.timeout, signal });
      call.onlyReads = true;
      return this.channels.run(this.user, call, (session, channel) => {
        // The caller caches this list, and only this session would be told that it has changed.
        if (!channel.sessions.retired) void session.listen();
        return listAll(session, kind, call, trace);
      });
    });
  }

  async prepare(expected: ExpectedTool): Promise<void> {
    const call = new RemoteCall({ timeout: this.channels.plan.timeout });
    await this.channels.run(this.user, call, (session, { seenTools }) =>
      seenTools.shows(session, expected, call),
    );
  }

  callTool(
    tool: McpToolDefinition,
    args: JsonObject,
    options: RequestOptions,
    expected?: ExpectedTool,
  ): Promise<McpToolResult> {
    const { channels } = this;
    return this.observed('tools/call', tool.name, (trace) => {
      const call = new RemoteCall(options, true);
      return channels.run(this.user, call, async (session, channel) => {
        // The check is inside this callback, so that it is repeated if the call moves to a new
        // session.
        if (expected && !channel.seenTools.knows(session, expected.version)) {
          await this.requireVersion(session, channel, tool.name, expected, call);
        }
        expected?.onFound(tool.name);
        let result;
        try {
          result = await sendCall(session, tool, args, call, trace);
        } catch (error) {
          let current = tool;
          const send = () => sendCall(session, current, args, call, trace);
          if (remoteCode(error) === RPC.headerMismatch && isUnstarted(session, call)) {
            current = await this.listAgain(session, channel, tool, call, expected);
            result = await send().catch((next: unknown) => retryAfterLinks(next, call, send));
          } else result = await retryAfterLinks(error, call, send);
        }
        return toolResultOf(result, channels.plan.endpoint, options);
      });
    });
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    return this.observed(method, params.name as string | undefined, (trace) => {
      const call = new RemoteCall(options, true);
      call.onlyReads = true;
      return this.channels.run(this.user, call, async (session) => {
        const send = () => session.request(method, { ...params, _meta: metaOf(call, trace) }, call);
        const result = await send().catch((error: unknown) => retryAfterLinks(error, call, send));
        return withoutCredentials(result, this.channels.plan.endpoint, options);
      });
    });
  }

  async watchResource(
    uri: string,
    onUpdate: () => void,
    signal: AbortSignal,
    onEnd?: () => void,
  ): Promise<void> {
    const call = new RemoteCall({ timeout: this.channels.plan.timeout });
    const { follower } = await this.channels.run(this.user, call, async (_, channel) => channel);
    await follower.watchResource(uri, { onUpdate, onEnd }, signal);
  }

  /**
   * The tool as the server now defines it, after it has refused the headers that were made from our
   * copy. A call that was permitted for one definition is not sent under another.
   */
  private async listAgain(
    session: Session,
    channel: Channel,
    tool: McpToolDefinition,
    call: RemoteCall,
    expected?: ExpectedTool,
  ): Promise<McpToolDefinition> {
    if (expected) {
      channel.seenTools.forgetInAllSessions();
      await this.requireVersion(session, channel, tool.name, expected, call);
      return tool;
    }
    const { timeout } = this.channels.plan;
    const { items } = await call.wait(
      RemoteCall.within({ timeout }, (listing) => listAll(session, 'tools', listing)),
    );
    channel.follower.onNotification('notifications/tools/list_changed', undefined);
    const listed = items.find((item) => isObject(item) && item.name === tool.name);
    return (listed as McpToolDefinition | undefined) ?? tool;
  }

  private async requireVersion(
    session: Session,
    channel: Channel,
    toolName: string,
    expected: ExpectedTool,
    call: RemoteCall,
  ): Promise<void> {
    if (await channel.seenTools.shows(session, expected, call)) return;
    const { channels } = this;
    const mayBeOutdated = channel !== channels.main && channel.predatesCatalog;
    // Listing an unstable tool again would only void its approval and ask for the next one.
    const isUnstable = expected.onMissing(toolName) === 'unstable';
    if (!isUnstable) await call.wait(channels.updateCatalog(channel, expected));
    const isReplaced =
      mayBeOutdated && (await call.wait(channels.replaceIfOutdated(channel, expected)));
    if (isUnstable && !isReplaced) throw await call.wait(expected.reportUnstable(toolName));
    const advice =
      channel.user === undefined
        ? ''
        : ' If the server shows other tools in each session, set its sessionScope to Shared.';
    const message = `The server has changed or removed this tool, so the call was not sent. Try again.${advice}`;
    throw new McpCatalogError('tool_changed', message);
  }

  private observed<Result>(
    method: string,
    name: string | undefined,
    work: (trace?: JsonObject) => Promise<Result>,
  ): Promise<Result> {
    const { plan, target } = this.channels;
    const describe = () => spanAttributes(target.server);
    const { protocolVersion } = plan;
    return observe({ side: 'client', method, name, protocolVersion, describe }, work);
  }

  private async listToolsAfresh(trace?: JsonObject): Promise<Discovered> {
    const { plan, main } = this.channels;
    await plan.credentials.beforeListing();
    const deadline = Date.now() + plan.timeout;
    const existing = main.sessions.current;
    try {
      return await this.listTools(plan.timeout, trace, existing);
    } catch (error) {
      if (!existing || hasCode(error, 'server_busy', 'response_too_large', 'limit_exceeded'))
        throw error;
      // Servers have many ways to say that they forgot a session, and listing twice does no harm.
      main.sessions.drop(existing);
      this.channels.suspectUserSessions();
      const left = deadline - Date.now();
      if (left <= 0 || hasCode(error, 'server_timeout')) throw error;
      return this.listTools(left, trace);
    }
  }

  private listTools(timeout: number, trace?: JsonObject, existing?: Session): Promise<Discovered> {
    const { sessions, seenTools } = this.channels.main;
    return RemoteCall.within({ timeout }, (call) => {
      const work = async (session: Session) => {
        if (session === existing) await session.revisit(call);
        // Listening comes first, so that no change falls between the list and the stream.
        if (!sessions.retired) await call.wait(session.listen());
        const remember = seenTools.beginListing(session);
        const listed = await listAll(session, 'tools', call, trace);
        this.channels.onReached();
        return {
          ...listed,
          profile: session.profile,
          instructions: session.instructions,
          remember,
        };
      };
      return sessions.run(call, work, true);
    });
  }
}

function sendCall(
  session: Session,
  tool: McpToolDefinition,
  args: JsonObject,
  call: RemoteCall,
  trace: JsonObject | undefined,
): Promise<JsonObject> {
  const params = { name: tool.name, arguments: args, _meta: metaOf(call, trace) };
  const { capabilities, dialect } = session.profile;
  const isTask =
    tool.execution?.taskSupport === 'required' && capabilities.tasks && dialect !== 'stateless';
  return isTask
    ? callAsTask(session, params, call)
    : session.request('tools/call', params, call, tool);
}

/**
 * Whether a header mismatch proves that the call has not run. Before 2026-07-28 a tool could use
 * that error code for anything.
 */
function isUnstarted({ profile }: Session, call: RemoteCall): boolean {
  return profile.dialect === 'stateless' && !call.sent;
}

/** A request's `_meta`. The transport replaces the progress token with the request's id. */
function metaOf({ options }: RemoteCall, trace: JsonObject | undefined): JsonObject {
  return { progressToken: 0, ...options.meta, ...trace };
}

function spanAttributes({ tenantId, name, definition }: Server) {
  const url = new URL(definition.endpoint);
  return {
    'server.address': hostOf(url),
    'server.port': portOf(url),
    'mcp_catalog.tenant.id': tenantId,
    'mcp_catalog.server.name': name,
  };
}
