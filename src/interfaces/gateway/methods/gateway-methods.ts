import type {
  CallToolResult,
  GetPromptResult,
  ReadResourceResult,
  SubscriptionFilter,
  Tool,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { tooManyTools } from '../../../calls/tools/tool-formats';
import type { McpCancelSignal } from '../../../core/common/cancellation';
import { isExactNumber } from '../../../core/common/json/exact-number';
import type { JsonObject } from '../../../core/common/json/json';
import type { RequestId } from '../../../core/common/mcp-types';
import { isForModel } from '../../../remote/catalog/app-tools';
import { LIST_KINDS } from '../../../remote/connections/sessions/session';
import { RequestRelay } from '../relay/request-relay';
import { asSent } from '../rpc/long-ids';
import type { RpcRequest } from '../rpc/rpc-request';
import type { SharedServer } from '../rpc/shared-server';
import { MAX_SUBSCRIPTIONS } from '../sessions/gateway-session.repository';
import { tooManySubscriptions } from '../sessions/gateway-sessions';
import { SessionHandler } from '../sessions/session-handler';
import type { StreamSubscription } from '../streams/change-notifier';
import { NotificationStreams } from '../streams/notification-streams';
import { unknownCursor } from './cursors';
import { ResourceMethods } from './resource-methods';
import { ToolMethods } from './tool-methods';

const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';

/** Every method that the gateway serves. The SDK refuses those that a client's era lacks. */
@Injectable()
export class GatewayMethods {
  constructor(
    private readonly tools: ToolMethods,
    private readonly resources: ResourceMethods,
    private readonly relay: RequestRelay,
    private readonly sessions: SessionHandler,
    private readonly streams: NotificationStreams,
  ) {}

  install(server: SharedServer): void {
    const { tools, resources, relay, sessions } = this;

    for (const handshake of ['initialize', 'server/discover'] as const)
      server.addTo(handshake, async (rpc) => ({ instructions: await tools.instructions(rpc) }));

    server.on('tools/list', async (rpc, { params }) => {
      if (params?.cursor) throw unknownCursor();
      const listed = (await tools.list(rpc)) as Tool[];
      const { format } = rpc.target;
      const warning =
        format &&
        tooManyTools(format, listed.filter((definition) => isForModel({ definition })).length);
      return {
        tools: listed,
        ...(warning && { _meta: { 'nestjs-mcp-catalog/warning': warning } }),
      };
    });
    server.on('tools/call', async (rpc, { params }, mcpReq) => {
      const { run, outputSchema } = await tools.prepare(rpc, params);
      const result = await relay.run(rpc, mcpReq, [params.name, params.arguments ?? {}], run);
      // Older clients need an object here, and the SDK would take an exact number for one.
      if (!rpc.isModern && isExactNumber(result.structuredContent)) {
        const structuredContent = { result: result.structuredContent };
        return { ...(result as CallToolResult), structuredContent };
      }
      return server.projectCallToolResult(result as CallToolResult, outputSchema);
    });

    server.on('resources/list', async (rpc, { params }) => {
      const { items, ...page } = await resources.listResources(rpc, params?.cursor);
      return { resources: items, ...page };
    });
    server.on('resources/templates/list', async (rpc, { params }) => {
      const { items, ...page } = await resources.listTemplates(rpc, params?.cursor);
      return { resourceTemplates: items, ...page };
    });
    server.on('resources/read', async (rpc, { params: { uri } }, mcpReq) => {
      const result = relay.run(rpc, mcpReq, uri, (own) => resources.read(rpc, uri, own));
      return (await result) as ReadResourceResult;
    });

    server.on('prompts/list', async (rpc, { params }) => {
      const { items, ...page } = await resources.listPrompts(rpc, params?.cursor);
      return { prompts: items, ...page };
    });
    server.on('prompts/get', async (rpc, { params }, mcpReq) => {
      const result = relay.run(rpc, mcpReq, [params.name, params.arguments ?? {}], (own) =>
        resources.getPrompt(rpc, params, own),
      );
      return (await result) as GetPromptResult;
    });
    server.on('completion/complete', (rpc, { params }, { signal, _meta }) =>
      resources.complete(rpc, params, { signal, _meta }),
    );

    server.on('logging/setLevel', (rpc, { params }) =>
      sessions.setLogLevel(rpc, params.level).then(done),
    );
    server.on('resources/subscribe', (rpc, { params }) =>
      sessions.subscribe(rpc, params.uri).then(done),
    );
    server.on('resources/unsubscribe', (rpc, { params }) =>
      sessions.unsubscribe(rpc, params.uri).then(done),
    );
    server.on('subscriptions/listen', (rpc, { params }, { signal }) =>
      this.listen(rpc, params.notifications, signal),
    );
  }

  /**
   * Serves `subscriptions/listen`, the 2026-07-28 request that carries notifications and is
   * answered only when the stream ends.
   */
  private async listen(rpc: RpcRequest, filter: SubscriptionFilter, signal: McpCancelSignal) {
    const { search } = rpc.target;
    const lists = LIST_KINDS.filter((list) => !search && filter[`${list}ListChanged`]);
    const uris = search ? [] : [...new Set(filter.resourceSubscriptions)];
    if (uris.length > MAX_SUBSCRIPTIONS) throw tooManySubscriptions();

    const _meta = { [SUBSCRIPTION_ID]: asSent(rpc.id) as RequestId };
    const send = (method: string, params?: JsonObject) =>
      rpc.send({ method, params: { ...params, _meta } });
    const ended = new AbortController();
    const end = () => ended.abort();
    const over = new Promise((resolve) => ended.signal.addEventListener('abort', resolve));
    signal.addEventListener('abort', end);
    if (signal.aborted || !rpc.canStream) end();

    // Start following first, so that no change after the acknowledgement is missed, but stay silent
    // until then, since the acknowledgement must be the first message.
    const subscription: StreamSubscription = {
      lists,
      uris: async () => uris,
      notify: () => {},
      end,
    };
    await this.streams.follow(rpc.http, subscription, ended.signal);
    subscription.notify = send;
    send('notifications/subscriptions/acknowledged', {
      notifications: {
        ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
        ...(uris.length > 0 && { resourceSubscriptions: uris }),
      },
    });
    await over;
    return { _meta };
  }
}

function done() {
  return {};
}
