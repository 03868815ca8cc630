import { Injectable } from '@nestjs/common';
import { RequestRules } from '../rules/request-rules';
import { CallLimits } from '../limits/call-limits';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import type { McpRequestHooks } from '../../core/common/mcp-types';
import { parseDto } from '../../core/common/validation';
import { Settings } from '../../core/options/settings';
import { requireRole } from '../../core/tenancy/roles';
import { Confinement, type Readable, requireReadable } from '../../remote/resources/readable';
import { buildContext } from './context-builder';
import type {
  McpCompletion,
  McpCompletionRequest,
  McpContext,
  McpPrompt,
  McpPromptResult,
  McpResource,
  McpResourceContents,
  McpResourceTemplate,
} from '../../remote/resources/resource';
import { splitEntry, tidyEntries } from '../../remote/resources/resource-entries';
import { type ResourceAccess, ResourceReader } from '../../remote/resources/resource-reader';
import { CompletionDto, ContextDto, PromptDto, ReadQuery } from './resource.dto';
import { ServerPrompts } from '../../remote/resources/server-prompts';
import { type ServerAccess, ServerRequests } from '../../remote/resources/server-requests';
import { type McpList, listOf } from '../../remote/resources/resource';

/** The resources and prompts of a tenant's servers. Listed items are shared and frozen. */
@Injectable()
export class McpResourcesService {
  constructor(
    private readonly requests: ServerRequests,
    private readonly reader: ResourceReader,
    private readonly prompts: ServerPrompts,
    private readonly confinement: Confinement,
    private readonly rules: RequestRules,
    private readonly limits: CallLimits,
    private readonly settings: Settings,
  ) {}

  /** A server's resources, each with a `uri`, and then its templates, each with a `uriTemplate`. */
  async list(
    caller: McpCaller,
    server: string,
  ): Promise<McpList<McpResource | McpResourceTemplate>> {
    const readable = await this.readable(caller, server);
    if (readable?.size === 0) return listOf([]);
    await this.rules.checkRequest(caller, server);
    return this.reader.list({ ...(await this.requests.access(caller, server)), readable });
  }

  /** Reads a URI that the server lists, or that matches one of its templates. */
  async read(
    caller: McpCaller,
    server: string,
    uri: string,
    hooks: McpRequestHooks = {},
  ): Promise<McpResourceContents> {
    const access = await this.toResource(caller, server, uri);
    await this.spend(access);
    return this.reader.read(access, uri, hooks);
  }

  /**
   * Resolves once subscribed, then calls `onUpdate` until `signal` aborts. If the watch ends sooner,
   * as when the server is changed, `onEnd` is called.
   */
  async watch(
    caller: McpCaller,
    server: string,
    uri: string,
    onUpdate: () => void,
    signal: AbortSignal,
    onEnd?: () => void,
  ): Promise<void> {
    const access = await this.toResource(caller, server, uri);
    await this.reader.check(access, uri);
    // The resource may be denied, or leave the caller's toolset, while it is watched.
    const notify = async () => {
      await this.toResource(caller, server, uri);
      onUpdate();
    };
    const connection = await this.requests.connection(access);
    await connection.watchResource(uri, () => void notify().catch(() => {}), signal, onEnd);
  }

  /** Reads `{server}:{uri}` entries into text for a model. One that fails does not fail the rest. */
  async buildContext(
    caller: McpCaller,
    mcpResourceUris: string[],
    { signal }: Pick<McpRequestHooks, 'signal'> = {},
  ): Promise<McpContext> {
    requireRole(caller, 'agent');
    const entries = tidyEntries(parseDto(ContextDto, { mcpResourceUris }).mcpResourceUris);
    const read = (entry: string, stop: AbortSignal) => {
      const { server, uri } = splitEntry(entry);
      return this.read(caller, server, uri, { signal: stop });
    };
    return buildContext(entries, read, this.settings, signal);
  }

  /** A server's prompts. */
  async listPrompts(caller: McpCaller, server: string): Promise<McpList<McpPrompt>> {
    requireRole(caller, 'agent');
    if (caller.toolset !== undefined) return listOf([]);
    await this.rules.checkRequest(caller, server);
    return this.prompts.list(await this.requests.access(caller, server));
  }

  /** Fills in a prompt that the server lists. */
  async getPrompt(
    caller: McpCaller,
    server: string,
    name: string,
    args?: Record<string, string>,
    hooks: McpRequestHooks = {},
  ): Promise<McpPromptResult> {
    const access = await this.toPrompts(caller, server);
    const given = parseDto(PromptDto, { arguments: args }).arguments ?? {};
    await this.rules.checkRequest(caller, server, given);
    await this.spend(access);
    return this.prompts.get(access, name, given, hooks);
  }

  /** The server's suggestions for an argument of one of its prompts or templates. */
  async complete(
    caller: McpCaller,
    server: string,
    { ref, argument, context }: McpCompletionRequest,
    hooks: McpRequestHooks = {},
  ): Promise<McpCompletion> {
    const access = await this.toPrompts(caller, server);
    const request = parseDto(CompletionDto, { ref, argument, context });
    await this.rules.checkRequest(caller, server, {
      ...context?.arguments,
      [argument.name]: argument.value,
    });
    await this.spend(access);
    return this.prompts.complete(access, request, hooks);
  }

  private readable(caller: McpCaller, server: string): Promise<Readable> {
    requireRole(caller, 'agent');
    return this.confinement.readable(caller, server);
  }

  /** The toolset comes first, so that a confined caller learns nothing of the servers outside it. */
  private async toResource(
    caller: McpCaller,
    server: string,
    uri: string,
  ): Promise<ResourceAccess> {
    const readable = await this.readable(caller, server);
    requireReadable(readable, parseDto(ReadQuery, { uri }).uri);
    await this.rules.checkRead(caller, server, uri);
    return { ...(await this.requests.access(caller, server)), readable };
  }

  /** A toolset names no prompts, and a prompt may embed any resource, so a confined caller has none. */
  private toPrompts(caller: McpCaller, server: string): Promise<ServerAccess> {
    requireRole(caller, 'agent');
    if (caller.toolset === undefined) return this.requests.access(caller, server);
    throw new McpCatalogError('not_found', 'A toolset has no prompts or templates.');
  }

  private spend({ caller, source }: ServerAccess): Promise<void> {
    return this.limits.spend(caller.tenantId, source.server.id);
  }
}
