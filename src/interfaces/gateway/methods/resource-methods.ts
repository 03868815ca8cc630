import { Injectable } from '@nestjs/common';
import { McpResourcesService } from '../../../calls/resources/mcp-resources.service';
import type { McpCaller } from '../../../core/common/caller';
import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode, noSuch } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpRequestHooks } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import { excerpt } from '../../../core/common/text';
import { within } from '../../../core/common/waiting';
import { Catalogs } from '../../../remote/catalog/catalogs';
import {
  type McpCompletionRequest,
  type McpList,
  listOf,
} from '../../../remote/resources/resource';
import type { Exchange, Visit } from '../exchange';
import { Offers } from '../offers';
import { RpcError } from '../rpc-error';
import { type Scope, publicUri, resolveUri, withPublicUri } from '../scope';
import { strictBlock, strictPrompts, strictResources, strictTemplates } from './strict-shapes';

const SERVERS_PER_PAGE = 50;
/** How long a list of many servers waits for a slow one, whose answer is then kept for the next. */
const PATIENCE = 5 * SECOND;

/** Resources, prompts and completions: what is asked of the servers on demand. */
@Injectable()
export class ResourceMethods {
  constructor(
    private readonly resources: McpResourcesService,
    private readonly offers: Offers,
    private readonly catalogs: Catalogs,
  ) {}

  listResources(exchange: Exchange, cursor?: string) {
    const { caller, scope } = exchange;
    const list = (server: string) => this.resources.list(caller, server);
    return this.page(exchange, 'resources', cursor, list, (listed, server) =>
      strictResources(listed).map((resource) => ({
        ...resource,
        uri: publicUri(scope, server, resource.uri),
      })),
    );
  }

  listTemplates(exchange: Exchange, cursor?: string) {
    const { caller, scope } = exchange;
    const list = (server: string) => this.resources.list(caller, server);
    return this.page(exchange, 'resources', cursor, list, (listed, server) =>
      strictTemplates(listed).map((template) => ({
        ...template,
        uriTemplate: publicUri(scope, server, template.uriTemplate),
      })),
    );
  }

  listPrompts(exchange: Exchange, cursor?: string) {
    const { caller, scope } = exchange;
    const list = (server: string) => this.resources.listPrompts(caller, server);
    return this.page(exchange, 'prompts', cursor, list, (listed, server) =>
      strictPrompts(listed).map((prompt) => ({
        ...prompt,
        name: scope.server ? prompt.name : `${server}_${prompt.name}`,
      })),
    );
  }

  async read({ caller, scope }: Exchange, asked: string, hooks: McpRequestHooks) {
    try {
      const { server, uri } = locate(scope, asked);
      const { contents } = await this.resources.read(caller, server, uri, hooks);
      const strict = ({ uri: own, mimeType, text, blob, _meta }: JsonObject) => ({
        uri: publicUri(scope, server, typeof own === 'string' ? own : uri),
        ...(typeof mimeType === 'string' && { mimeType }),
        ...(typeof text === 'string' ? { text } : { blob }),
        ...(isObject(_meta) && { _meta }),
      });
      return { contents: contents.map(strict) };
    } catch (error) {
      if (!hasCode(error, 'not_found')) throw error;
      throw new RpcError(RPC.invalidParams, error.message, { uri: asked });
    }
  }

  /** Resolves once subscribed. A server that reports no updates has none to relay. */
  async watch(
    visit: Visit,
    asked: string,
    onUpdate: () => void,
    signal: AbortSignal,
    onEnd?: () => void,
  ) {
    const { server, uri } = locate(visit.scope, asked);
    await this.resources.watch(visit.caller, server, uri, onUpdate, signal, onEnd);
  }

  async getPrompt(
    { caller, scope, client }: Exchange,
    asked: { name: string; arguments?: Record<string, string> },
    hooks: McpRequestHooks,
  ) {
    const { server, name } = await this.locatePrompt(caller, scope, asked.name);
    const prompt = await this.resources.getPrompt(caller, server, name, asked.arguments, hooks);
    const messages = prompt.messages.map(({ role, content }) => ({
      role: role === 'assistant' ? role : 'user',
      content: withPublicUri(scope, server, strictBlock(content, client.protocolVersion)),
    }));
    const { description } = prompt;
    return { ...(typeof description === 'string' && { description }), messages };
  }

  async complete({ caller, scope }: Exchange, request: McpCompletionRequest, signal: AbortSignal) {
    const { ref } = request;
    const { server, ...own } =
      ref.type === 'ref/prompt'
        ? await this.locatePrompt(caller, scope, ref.name)
        : locate(scope, ref.uri);
    const asked = { ...request, ref: { ...ref, ...own } };
    const { completion } = await this.resources.complete(caller, server, asked, { signal });
    return { completion };
  }

  private async locatePrompt(caller: McpCaller, scope: Scope, name: string) {
    if (scope.server) return { server: scope.server, name };
    const server = (await this.catalogs.of(caller)).serverOf(name)?.server.name;
    if (server) return { server, name: name.slice(server.length + 1) };
    throw noSuch('prompt', name);
  }

  /** Among many servers, one that fails or is slow costs only its own entries, and is named in `_meta`. */
  private async page<Item>(
    { caller, scope }: Exchange,
    capability: 'resources' | 'prompts',
    cursor = '',
    list: (server: string) => Promise<McpList<unknown>>,
    present: (listed: unknown[], server: string) => Item[],
  ): Promise<{ items: Item[]; nextCursor?: string; _meta?: JsonObject }> {
    const { servers } = await this.offers.of(caller, scope);
    const names = [...servers]
      .filter(([name, entry]) => !scope.search && name >= cursor && entry.capabilities[capability])
      .map(([name]) => name)
      .sort();
    const listAmongMany = (name: string) =>
      within(PATIENCE, list(name).catch(nothingIfExpected), () => listOf([], true));
    const pages = await Promise.all(
      names
        .slice(0, SERVERS_PER_PAGE)
        .map(async (name) => ({ name, listed: await (scope.server ? list : listAmongMany)(name) })),
    );
    const incomplete = pages.filter(({ listed }) => listed.incomplete).map(({ name }) => name);
    return {
      items: pages.flatMap(({ name, listed }) => present(listed, name)),
      nextCursor: names[SERVERS_PER_PAGE],
      ...(incomplete.length > 0 && { _meta: { 'nestjs-mcp-catalog/incomplete': incomplete } }),
    };
  }
}

function locate(scope: Scope, uri: string): { server: string; uri: string } {
  const found = resolveUri(scope, uri);
  if (found) return found;
  const message = `There is no resource "${excerpt(uri, 200)}". Here a URI is mcp://{server}/{the server's own URI}.`;
  throw new McpCatalogError('not_found', message);
}

function nothingIfExpected(error: unknown): McpList<never> {
  if (error instanceof McpCatalogError) return listOf([], error.code !== 'call_denied');
  throw error;
}
