import type {
  CallToolResult,
  GetPromptResult,
  ReadResourceResult,
  SubscriptionFilter,
  Tool,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { isExactNumber } from '../../../core/common/json/exact-number';
import type { JsonObject } from '../../../core/common/json/json';
import { LIST_KINDS } from '../../../remote/connections/sessions/session';
import type { Exchange } from '../exchange';
import { SessionTraffic } from '../sessions/session-traffic';
import { MAX_SUBSCRIPTIONS } from '../sessions/session.repository';
import { tooManySubscriptions } from '../sessions/sessions';
import type { SharedServer } from '../shared-server';
import type { Interest } from '../streams/follower';
import { StandingStreams } from '../streams/standing-streams';
import { RequestHooks } from './request-hooks';
import { ResourceMethods } from './resource-methods';
import { ToolMethods } from './tool-methods';

const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';

/** Every method that the gateway serves. The SDK refuses those that a client's era lacks. */
@Injectable()
export class Methods {
  constructor(
    private readonly tools: ToolMethods,
    private readonly resources: ResourceMethods,
    private readonly hooks: RequestHooks,
    private readonly sessions: SessionTraffic,
    private readonly streams: StandingStreams,
  ) {}

  install(server: SharedServer): void {
    const { tools, resources, hooks, sessions } = this;

    server.on('tools/list', async (exchange) => ({
      tools: (await tools.list(exchange)) as Tool[],
    }));
    server.on('tools/call', async (exchange, { params }, mcpReq) => {
      const { run, outputSchema } = await tools.prepare(exchange, params);
      const result = await hooks.run(exchange, mcpReq, [params.name, params.arguments ?? {}], run);
      // Older clients need an object here, and the SDK would take an exact number for one.
      if (!exchange.isModern && isExactNumber(result.structuredContent)) {
        const structuredContent = { result: result.structuredContent };
        return { ...(result as CallToolResult), structuredContent };
      }
      return server.projectCallToolResult(result as CallToolResult, outputSchema);
    });

    server.on('resources/list', async (exchange, { params }) => {
      const { items, ...page } = await resources.listResources(exchange, params?.cursor);
      return { resources: items, ...page };
    });
    server.on('resources/templates/list', async (exchange, { params }) => {
      const { items, ...page } = await resources.listTemplates(exchange, params?.cursor);
      return { resourceTemplates: items, ...page };
    });
    server.on('resources/read', async (exchange, { params: { uri } }, mcpReq) => {
      const result = hooks.run(exchange, mcpReq, uri, (own) => resources.read(exchange, uri, own));
      return (await result) as ReadResourceResult;
    });

    server.on('prompts/list', async (exchange, { params }) => {
      const { items, ...page } = await resources.listPrompts(exchange, params?.cursor);
      return { prompts: items, ...page };
    });
    server.on('prompts/get', async (exchange, { params }, mcpReq) => {
      const result = hooks.run(exchange, mcpReq, [params.name, params.arguments ?? {}], (own) =>
        resources.getPrompt(exchange, params, own),
      );
      return (await result) as GetPromptResult;
    });
    server.on('completion/complete', (exchange, { params }, { signal }) =>
      resources.complete(exchange, params, signal),
    );

    server.on('logging/setLevel', (exchange, { params }) =>
      sessions.setLogLevel(exchange, params.level).then(done),
    );
    server.on('resources/subscribe', (exchange, { params }) =>
      sessions.subscribe(exchange, params.uri).then(done),
    );
    server.on('resources/unsubscribe', (exchange, { params }) =>
      sessions.unsubscribe(exchange, params.uri).then(done),
    );
    server.on('subscriptions/listen', (exchange, { params }, { signal }) =>
      this.listen(exchange, params.notifications, signal),
    );
  }

  /** The standing stream of 2026-07-28: a request that is answered only when we end it. */
  private async listen(exchange: Exchange, filter: SubscriptionFilter, signal: AbortSignal) {
    const { search } = exchange.scope;
    const lists = LIST_KINDS.filter((list) => !search && filter[`${list}ListChanged`]);
    const uris = search ? [] : [...new Set(filter.resourceSubscriptions)];
    if (uris.length > MAX_SUBSCRIPTIONS) throw tooManySubscriptions();

    const _meta = { [SUBSCRIPTION_ID]: exchange.id };
    const send = (method: string, params?: JsonObject) =>
      exchange.send({ method, params: { ...params, _meta } });
    const ended = new AbortController();
    const end = () => ended.abort();
    const over = new Promise((resolve) => ended.signal.addEventListener('abort', resolve));
    signal.addEventListener('abort', end);
    if (signal.aborted || !exchange.canStream) end();

    // Nothing may come before the acknowledgement, and after it no change may be missed.
    const interest: Interest = { lists, uris: async () => uris, notify: () => {}, end };
    await this.streams.follow(exchange.visit, interest, ended.signal);
    interest.notify = send;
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
