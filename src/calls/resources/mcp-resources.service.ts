import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { parseDto } from '../../core/common/validation';
import { parsedSize } from '../../core/memory/parsed-size';
import { Settings } from '../../core/options/settings';
import { requireRole } from '../../core/tenancy/roles';
import { Catalogs } from '../../remote/catalog/catalogs';
import { isAnyReadable } from '../../remote/resources/readable';
import {
  type McpCompletion,
  type McpCompletionRequest,
  type McpContext,
  type McpList,
  type McpPrompt,
  type McpPromptResult,
  type McpResource,
  type McpResourceContents,
  type McpResourceTemplate,
  listOf,
} from '../../remote/resources/resource';
import { splitEntry, tidyEntries } from '../../remote/resources/resource-entries';
import { ResourceReader } from '../../remote/resources/resource-reader';
import { ServerPrompts } from '../../remote/resources/server-prompts';
import { ServerRequests } from '../../remote/resources/server-requests';
import type { McpRequestOptions } from '../call-path/call';
import type { CallRequest, CallResults } from '../call-path/call-context';
import { CallFinder } from '../call-path/call-finder';
import { CallPath } from '../call-path/call-path';
import { CallPermissions } from '../call-path/call-permissions';
import { readContext } from '../call-path/read-context';
import { readableWithApps } from '../restrictions/restriction';
import { Restrictions } from '../restrictions/restrictions';
import { RequestRules } from '../rules/request-rules';
import { buildContext } from './context-builder';
import { CompletionDto, ContextDto, PromptDto, ReadQuery } from './resource.dto';

/** The resources and prompts of a tenant's servers. Listed items are shared and frozen. */
@Injectable()
export class McpResourcesService {
  constructor(
    private readonly path: CallPath,
    private readonly finder: CallFinder,
    private readonly permissions: CallPermissions,
    private readonly restrictions: Restrictions,
    private readonly catalogs: Catalogs,
    private readonly rules: RequestRules,
    private readonly requests: ServerRequests,
    private readonly reader: ResourceReader,
    private readonly prompts: ServerPrompts,
    private readonly settings: Settings,
  ) {}

  /** A server's resources, each with a `uri`, and then its templates, each with a `uriTemplate`. */
  async list(
    caller: McpCaller,
    server: string,
  ): Promise<McpList<McpResource | McpResourceTemplate>> {
    requireRole(caller, 'agent');
    const source = (await this.catalogs.of(caller)).servers.get(server);
    const readable = readableWithApps(await this.restrictions.of(caller), server, source);
    if (!isAnyReadable(readable)) return listOf([]);
    return this.reader.list({ ...(await this.accessForList(caller, server)), readable });
  }

  /** Reads a URI that the server lists or has linked to for this user, or that matches one of its templates. */
  async read(
    caller: McpCaller,
    server: string,
    uri: string,
    options: McpRequestOptions = {},
  ): Promise<McpResourceContents> {
    return this.call(readOf(caller, server, uri, options));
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
    // A subscription sends its URI to the server, so the interceptors see it as a read.
    const { request } = await this.path.asItWouldBeSent({
      ...readOf(caller, server, uri, {}),
      argumentBytes: 0,
      argumentSize: 0,
      context: {},
    });
    const sentUri = request.args.uri as string;
    const permit = async () => {
      const call = await this.finder.find(request);
      await this.permissions.obtain(call);
      return call.restriction.readable(server);
    };
    const access = { readable: await permit(), ...(await this.requests.access(caller, server)) };
    await this.reader.check(access, sentUri);
    // The resource may be denied, or leave the caller's toolset, while it is watched.
    const notify = () => permit().then(() => onUpdate());
    const connection = await this.requests.connection(access);
    await connection.watchResource(sentUri, () => void notify().catch(() => {}), signal, onEnd);
  }

  /** Reads `{server}:{uri}` entries into text for a model. One that fails does not fail the rest. */
  async buildContext(
    caller: McpCaller,
    mcpResourceUris: string[],
    { signal, context }: Pick<McpRequestOptions, 'signal' | 'context'> = {},
  ): Promise<McpContext> {
    requireRole(caller, 'agent');
    readContext(context);
    const entries = tidyEntries(parseDto(ContextDto, { mcpResourceUris }).mcpResourceUris);
    const read = (entry: string, stop: AbortSignal) => {
      const { server, uri } = splitEntry(entry);
      return this.read(caller, server, uri, { signal: stop, context });
    };
    return buildContext(entries, read, this.settings, signal);
  }

  /** A server's prompts. */
  async listPrompts(caller: McpCaller, server: string): Promise<McpList<McpPrompt>> {
    requireRole(caller, 'agent');
    if (!(await this.restrictions.of(caller)).allowsPrompts) return listOf([]);
    return this.prompts.list(await this.accessForList(caller, server));
  }

  /** Fills in a prompt that the server lists. */
  async getPrompt(
    caller: McpCaller,
    server: string,
    name: string,
    args?: Record<string, string>,
    options: McpRequestOptions = {},
  ): Promise<McpPromptResult> {
    requireRole(caller, 'agent');
    const given = parseDto(PromptDto, { arguments: args }).arguments ?? {};
    return this.call({
      caller,
      address: { kind: 'prompt', server, name },
      args: given,
      options,
    });
  }

  /** The server's suggestions for an argument of one of its prompts or templates. */
  async complete(
    caller: McpCaller,
    server: string,
    { ref, argument, context }: McpCompletionRequest,
    options: McpRequestOptions = {},
  ): Promise<McpCompletion> {
    requireRole(caller, 'agent');
    const request = parseDto(CompletionDto, { ref, argument, context });
    const args = { ...context?.arguments, [argument.name]: argument.value };
    return this.call({
      caller,
      address: { kind: 'completion', server, request },
      args,
      options,
    });
  }

  /** The server is found first, so that a rule's reason does not reach someone to whom it does not exist. */
  private async accessForList(caller: McpCaller, server: string) {
    const access = await this.requests.access(caller, server);
    await this.rules.checkRequest(caller, server);
    return access;
  }

  private async call<Kind extends 'resource' | 'prompt' | 'completion'>(
    request: Pick<CallRequest, 'caller' | 'address' | 'args' | 'options'> & {
      address: { kind: Kind };
    },
  ): Promise<CallResults[Kind]> {
    const json = JSON.stringify(request.args);
    const answer = await this.path.call<Kind>({
      ...request,
      argumentBytes: Buffer.byteLength(json),
      argumentSize: parsedSize(json),
      context: readContext(request.options.context),
    });
    if (answer.status === 'completed') return answer.result;
    throw new Error('Only a tool call can need approval.');
  }
}

function readOf(caller: McpCaller, server: string, uri: string, options: McpRequestOptions) {
  requireRole(caller, 'agent');
  parseDto(ReadQuery, { uri });
  return { caller, address: { kind: 'resource', server, uri } as const, args: { uri }, options };
}
