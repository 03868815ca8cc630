import { hasCode } from '../common/errors';
import type { EventBus } from '../common/events';
import type { JsonObject } from '../common/json';
import type { McpToolDefinition, McpToolResult } from '../common/mcp-types';
import { observe } from '../common/telemetry';
import { hostOf, portOf } from '../outbound/address-rules';
import type { Server } from '../servers/server.entity';
import { ChangeFollower } from './change-follower';
import type {
  Connection,
  ConnectionTarget,
  ListKind,
  Listed,
  RequestOptions,
  ServerProfile,
} from './connection';
import { LISTS, listAll } from './paging';
import { RemoteCall } from './remote-call';
import { toolResultOf, withoutCredentials } from './results';
import type { Session } from './session';
import { SessionKeeper, type ConnectionPlan } from './session-keeper';

type Discovered = Listed & { profile: ServerProfile };

/** One server for one owner, and what can be asked of it. */
export class RemoteConnection implements Connection {
  /** Set by the pool on each use, and cleared by its sweep. */
  used = true;

  private readonly sessions: SessionKeeper;
  private readonly follower: ChangeFollower;

  constructor(
    readonly target: ConnectionTarget,
    private readonly plan: ConnectionPlan,
    events: EventBus,
  ) {
    this.sessions = new SessionKeeper(plan);
    this.follower = new ChangeFollower(target, this.sessions, plan.timeout, events);
  }

  get isIdle(): boolean {
    return !this.sessions.isBusy && !this.follower.isWatching;
  }

  discover(): Promise<Discovered> {
    return this.observed('tools/list', undefined, (trace) => {
      this.follower.discoveries++;
      return this.listToolsAfresh(trace).finally(() => this.follower.discoveries--);
    });
  }

  list(kind: ListKind, signal?: AbortSignal): Promise<Listed> {
    return this.observed(LISTS[kind].method, undefined, (trace) => {
      const call = new RemoteCall({ timeout: this.plan.timeout, signal });
      return this.sessions.run(call, (session) => listAll(session, kind, call, trace));
    });
  }

  callTool(
    tool: McpToolDefinition,
    args: JsonObject,
    options: RequestOptions,
  ): Promise<McpToolResult> {
    return this.observed('tools/call', tool.name, (trace) => {
      const call = new RemoteCall(options, true);
      return this.sessions.run(call, async (session) => {
        const params = { name: tool.name, arguments: args, _meta: metaOf(trace) };
        const result = await session.request('tools/call', params, call, tool);
        return toolResultOf(result, this.plan.endpoint, options);
      });
    });
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    return this.observed(method, params.name as string | undefined, (trace) => {
      const call = new RemoteCall(options, true);
      return this.sessions.run(call, async (session) =>
        withoutCredentials(
          await session.request(method, { ...params, _meta: metaOf(trace) }, call),
          this.plan.endpoint,
          options,
        ),
      );
    });
  }

  watchResource(
    uri: string,
    onUpdate: () => void,
    signal: AbortSignal,
    onEnd?: () => void,
  ): Promise<void> {
    return this.follower.watchResource(uri, { onUpdate, onEnd }, signal);
  }

  /** Calls in flight finish, and so do later ones, but nothing stays open for them. */
  retire(): void {
    this.follower.stop();
    this.sessions.retire();
  }

  close(): void {
    this.retire();
    this.sessions.close();
  }

  private observed<Result>(
    method: string,
    name: string | undefined,
    work: (trace?: JsonObject) => Promise<Result>,
  ): Promise<Result> {
    const protocolVersion = this.sessions.current?.profile.protocolVersion;
    const describe = () => spanAttributes(this.target.server);
    return observe({ side: 'client', method, name, protocolVersion, describe }, work);
  }

  private async listToolsAfresh(trace?: JsonObject): Promise<Discovered> {
    const deadline = Date.now() + this.plan.timeout;
    const existing = this.sessions.current;
    try {
      return await this.listTools(this.plan.timeout, trace, existing);
    } catch (error) {
      if (!existing || hasCode(error, 'server_busy', 'response_too_large')) throw error;
      // Servers have many ways to say that they forgot a session, and listing twice does no harm.
      this.sessions.drop(existing);
      const left = deadline - Date.now();
      if (left <= 0 || hasCode(error, 'server_timeout')) throw error;
      return this.listTools(left, trace);
    }
  }

  private listTools(timeout: number, trace?: JsonObject, existing?: Session): Promise<Discovered> {
    const call = new RemoteCall({ timeout });
    const work = async (session: Session) => {
      if (session === existing) {
        await call.wait(this.plan.endpoint.reload());
        await session.revisit?.(call);
      }
      // Listening comes first, so that no change falls between the list and the stream.
      if (!this.sessions.retired) await call.wait(session.listen());
      return { ...(await listAll(session, 'tools', call, trace)), profile: session.profile };
    };
    return this.sessions.run(call, work, true);
  }
}

/** The transport fills the token in, with the request's id. */
function metaOf(trace: JsonObject | undefined): JsonObject {
  return { progressToken: 0, ...trace };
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
