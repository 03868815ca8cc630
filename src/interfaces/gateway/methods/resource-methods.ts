import { Injectable } from '@nestjs/common';
import type { McpRequestOptions } from '../../../calls/call-path/call';
import { McpResourcesService } from '../../../calls/resources/mcp-resources.service';
import type { McpCaller } from '../../../core/common/caller';
import { SECOND } from '../../../core/common/duration';
import { McpCatalogError, hasCode, noSuch } from '../../../core/common/errors';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import type { McpRequestHooks } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import { excerpt } from '../../../core/common/text';
import { within } from '../../../core/common/waiting';
import { appUrisOf } from '../../../remote/catalog/app-tools';
import type { CatalogServer } from '../../../remote/catalog/catalog-tool';
import { Catalogs } from '../../../remote/catalog/catalogs';
import { GivenLinks } from '../../../remote/resources/given-links';
import {
  type McpCompletionRequest,
  type McpList,
  listOf,
} from '../../../remote/resources/resource';
import { isUri } from '../../../remote/resources/resource-entries';
import { matchesTemplate } from '../../../remote/resources/uri-template';
import { ServedCatalogs } from '../catalog/served-catalogs';
import {
  strictBlock,
  strictPrompts,
  strictResources,
  strictTemplates,
} from '../catalog/strict-shapes';
import {
  type UrlTarget,
  WEB_LINK,
  publicUri,
  resolveUri,
  withPublicUri,
} from '../catalog/url-target';
import type { GatewayRequest } from '../http/gateway-request';
import { askingAs } from '../relay/approval-form';
import { RpcError } from '../rpc/rpc-error';
import type { RpcRequest } from '../rpc/rpc-request';
import { cursorFrom, firstServerOf } from './cursors';

const SERVERS_PER_PAGE = 50;
/** The protocol allows no more, and strict clients refuse a longer list. */
const MAX_COMPLETIONS = 100;
/**
 * How long a list that spans servers waits for a slow one. A late answer is still cached for the
 * next request.
 */
const SLOW_SERVER_WAIT = 5 * SECOND;

/**
 * The methods for resources, prompts and completions. Unlike tools, these are fetched from the
 * servers on demand.
 */
@Injectable()
export class ResourceMethods {
  constructor(
    private readonly resources: McpResourcesService,
    private readonly servedCatalogs: ServedCatalogs,
    private readonly catalogs: Catalogs,
    private readonly links: GivenLinks,
  ) {}

  listResources(rpc: RpcRequest, cursor?: string) {
    const { caller, target } = rpc;
    const list = (server: string) => this.resources.list(caller, server);
    return this.page(rpc, 'resources', cursor, list, (listed, server) =>
      strictResources(listed).map((resource) => ({
        ...resource,
        uri: publicUri(target, server, resource.uri),
      })),
    );
  }

  listTemplates(rpc: RpcRequest, cursor?: string) {
    const { caller, target } = rpc;
    const list = (server: string) => this.resources.list(caller, server);
    return this.page(rpc, 'resources', cursor, list, (listed, server) =>
      strictTemplates(listed).map((template) => ({
        ...template,
        uriTemplate: publicUri(target, server, template.uriTemplate),
      })),
    );
  }

  listPrompts(rpc: RpcRequest, cursor?: string) {
    const { caller, target } = rpc;
    const list = (server: string) => this.resources.listPrompts(caller, server);
    return this.page(rpc, 'prompts', cursor, list, (listed, server) =>
      strictPrompts(listed).map((prompt) => ({
        ...prompt,
        name: target.server ? prompt.name : `${server}_${prompt.name}`,
      })),
    );
  }

  async read(rpc: RpcRequest, requested: string, hooks: McpRequestHooks) {
    const { caller, target } = rpc;
    try {
      const { server, uri } =
        resolveUri(target, requested) ??
        (await this.locateLink(rpc, requested)) ??
        (await this.locateForApp(rpc, requested));
      const { contents } = await this.resources.read(caller, server, uri, askingAs(server, hooks));
      const strict = ({ uri: own, mimeType, text, blob, _meta }: JsonObject) => ({
        uri: typeof own === 'string' && own !== uri ? publicUri(target, server, own) : requested,
        ...(typeof mimeType === 'string' && { mimeType }),
        ...(typeof text === 'string' ? { text } : { blob }),
        ...(isObject(_meta) && { _meta }),
      });
      return { contents: contents.map(strict) };
    } catch (error) {
      if (!hasCode(error, 'not_found')) throw error;
      throw new RpcError(RPC.invalidParams, error.message, { uri: requested });
    }
  }

  /**
   * Subscribes to a resource, and resolves once that is done. If the server does not support
   * subscriptions, `onUpdate` is never called.
   */
  async watch(
    http: GatewayRequest,
    requested: string,
    onUpdate: () => void,
    signal: AbortSignal,
    onEnd?: () => void,
  ) {
    const { server, uri } = locate(http.target, requested);
    await this.resources.watch(http.caller, server, uri, onUpdate, signal, onEnd);
  }

  async getPrompt(
    { caller, target, client }: RpcRequest,
    requested: { name: string; arguments?: Record<string, string> },
    hooks: McpRequestHooks,
  ) {
    const { server, name } = await this.locatePrompt(caller, target, requested.name);
    const prompt = await this.resources.getPrompt(
      caller,
      server,
      name,
      requested.arguments,
      askingAs(server, hooks),
    );
    const messages = prompt.messages.map(({ role, content }) => ({
      role: role === 'assistant' ? role : 'user',
      content: withPublicUri(target, server, strictBlock(content, client.protocolVersion)),
    }));
    const { description } = prompt;
    return { ...(typeof description === 'string' && { description }), messages };
  }

  async complete(
    { caller, target }: RpcRequest,
    request: McpCompletionRequest,
    options: McpRequestOptions,
  ) {
    const { ref } = request;
    const { server, ...own } =
      ref.type === 'ref/prompt'
        ? await this.locatePrompt(caller, target, ref.name)
        : locate(target, ref.uri);
    const requested = { ...request, ref: { ...ref, ...own } };
    const { completion } = await this.resources.complete(caller, server, requested, options);
    if (completion.values.length <= MAX_COMPLETIONS) return { completion };
    const values = completion.values.slice(0, MAX_COMPLETIONS);
    return { completion: { ...completion, values, hasMore: true } };
  }

  /** A web link keeps its own URI. It is read from the server that gave it to this user, if just one did. */
  private async locateLink({ caller, target }: RpcRequest, uri: string) {
    if (!WEB_LINK.test(uri)) return undefined;
    const { servers } = await this.servedCatalogs.of(caller, target);
    const [only, another] = await this.links.givers(caller, [...servers.values()], uri);
    return only && !another ? { server: only.server.name, uri } : undefined;
  }

  /** An app reads by its server's own URIs. One is served if just one server with an app offers it. */
  private async locateForApp({ caller, target, client }: RpcRequest, uri: string) {
    if (!client.showsApps || !isUri(uri)) throw noSuchResource(uri);
    const sources = [...(await this.servedCatalogs.of(caller, target)).apps.servers];
    const offers = async ({ server, tools }: CatalogServer) => {
      if (tools.some((tool) => appUrisOf(tool).includes(uri))) return true;
      const listed = await this.resources.list(caller, server.name).catch(nothingIfExpected);
      const templates = listed.flatMap((item) => ('uriTemplate' in item ? item.uriTemplate : []));
      return (
        listed.some((item) => 'uri' in item && item.uri === uri) || matchesTemplate(uri, templates)
      );
    };
    if (sources.length > SERVERS_PER_PAGE) throw noSuchResource(uri);
    const offered = await Promise.all(
      sources.map((source) => within(SLOW_SERVER_WAIT, offers(source), () => false)),
    );
    const [only, another] = sources.filter((_, index) => offered[index]);
    if (!only || another) throw noSuchResource(uri);
    return { server: only.server.name, uri };
  }

  private async locatePrompt(caller: McpCaller, target: UrlTarget, name: string) {
    if (target.server) return { server: target.server, name };
    const server = (await this.catalogs.of(caller)).serverOf(name)?.server.name;
    if (server) return { server, name: name.slice(server.length + 1) };
    throw noSuch('prompt', name);
  }

  /**
   * Lists one page of servers. When the URL serves several, one that fails or is slow is left out
   * and named in `_meta`.
   */
  private async page<Item>(
    { caller, target }: RpcRequest,
    capability: 'resources' | 'prompts',
    cursor: string | undefined,
    list: (server: string) => Promise<McpList<unknown>>,
    present: (listed: unknown[], server: string) => Item[],
  ): Promise<{ items: Item[]; nextCursor?: string; _meta?: JsonObject }> {
    const { servers } = await this.servedCatalogs.of(caller, target);
    const first = firstServerOf(cursor);
    const names = [...servers]
      .filter(([name, entry]) => !target.search && name >= first && entry.capabilities[capability])
      .map(([name]) => name)
      .sort();
    const listAmongMany = (name: string) =>
      within(SLOW_SERVER_WAIT, list(name).catch(nothingIfExpected), () => listOf([], true));
    const pages = await Promise.all(
      names.slice(0, SERVERS_PER_PAGE).map(async (name) => ({
        name,
        listed: await (target.server ? list : listAmongMany)(name),
      })),
    );
    const incomplete = pages.filter(({ listed }) => listed.incomplete).map(({ name }) => name);
    return {
      items: pages.flatMap(({ name, listed }) => present(listed, name)),
      nextCursor: cursorFrom(names[SERVERS_PER_PAGE]),
      ...(incomplete.length > 0 && { _meta: { 'nestjs-mcp-catalog/incomplete': incomplete } }),
    };
  }
}

function locate(target: UrlTarget, uri: string): { server: string; uri: string } {
  const found = resolveUri(target, uri);
  if (found) return found;
  throw noSuchResource(uri);
}

function noSuchResource(uri: string): McpCatalogError {
  const message = `There is no resource "${excerpt(uri, 200)}". Here a URI is mcp://{server}/{the server's own URI}.`;
  return new McpCatalogError('not_found', message);
}

function nothingIfExpected(error: unknown): McpList<never> {
  if (error instanceof McpCatalogError) return listOf([], error.code !== 'call_denied');
  throw error;
}
