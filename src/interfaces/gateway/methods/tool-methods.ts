import { Injectable } from '@nestjs/common';
import { readContext } from '../../../calls/call-path/read-context';
import { RefusedCalls } from '../../../calls/call-path/refused-calls';
import { McpToolsService } from '../../../calls/tools/mcp-tools.service';
import { McpCatalogError } from '../../../core/common/errors';
import type { JsonObject } from '../../../core/common/json/json';
import { excerpt } from '../../../core/common/text';
import { bodyLease } from '../../../core/http/request-memory.guard';
import { alreadyCounted } from '../../../core/memory/counted-arguments';
import { Settings } from '../../../core/options/settings';
import { hasRole } from '../../../core/tenancy/roles';
import { RoutePrefix } from '../../../core/tenancy/route-prefix';
import { hasApp } from '../../../remote/catalog/app-tools';
import type { CatalogTool } from '../../../remote/catalog/catalog-tool';
import { type ServedCatalog, ServedCatalogs } from '../catalog/served-catalogs';
import { type UrlTarget, resolveUri } from '../catalog/url-target';
import { checkMirroredHeaders } from '../http/mirrored-header-check';
import { PublicAddress } from '../http/public-address';
import { askingAs } from '../relay/approval-form';
import { approvalPending } from '../relay/approval-wait';
import { ApprovedCalls } from '../relay/approved-calls';
import type { ClientHooks } from '../relay/held-call';
import type { RpcRequest } from '../rpc/rpc-request';
import { withinBudget } from './output-budget';
import { CALL_TOOL, SEARCH_TOOLS, readCall, readSearch } from './search-mode';
import { resultForClient, toolError, toolErrorOrThrow } from './tool-results';

export interface ToolCallParams {
  name: string;
  arguments?: JsonObject;
}

/** A call that is ready to run, and the output schema that its client has been shown. */
interface PreparedToolCall {
  run: (hooks: ClientHooks) => Promise<JsonObject>;
  outputSchema?: JsonObject;
}

/** `tools/list` and `tools/call`. */
@Injectable()
export class ToolMethods {
  constructor(
    private readonly servedCatalogs: ServedCatalogs,
    private readonly tools: McpToolsService,
    private readonly approvedCalls: ApprovedCalls,
    private readonly refused: RefusedCalls,
    private readonly address: PublicAddress,
    private readonly prefix: RoutePrefix,
    private readonly settings: Settings,
  ) {}

  /** The instructions for this URL: one server's own text, or those of all its servers together. */
  async instructions({ caller, target }: RpcRequest): Promise<string | undefined> {
    return (await this.tools.instructions(caller, { server: target.server })).text || undefined;
  }

  async list({ caller, target, client }: RpcRequest): Promise<JsonObject[]> {
    if (target.search) return [SEARCH_TOOLS, CALL_TOOL];
    // A strict client refuses a result without the structured content that a schema promises, and a
    // budget may leave that out.
    const withOutputSchemas = this.budgetOf(target) === Infinity;
    return this.servedCatalogs.list(await this.servedCatalogs.of(caller, target), target, {
      withOutputSchemas,
      showsApps: client.showsApps,
    });
  }

  async prepare(rpc: RpcRequest, call: ToolCallParams): Promise<PreparedToolCall> {
    const { caller, target } = rpc;
    const { name, arguments: args = {} } = call;
    const served = await this.servedCatalogs.of(caller, target);
    if (target.search) {
      if (name !== SEARCH_TOOLS.name && name !== CALL_TOOL.name) throw noSuchTool(name);
      // In search mode the tool's name is an argument. So an unknown name is returned as a result,
      // which the model can see and correct.
      return { run: (hooks) => this.inSearchMode(rpc, served, call, hooks).catch(toolError) };
    }
    const tool = toolNamed(rpc, served, name);
    // A schema for a model does not say which arguments to repeat as headers.
    if (tool && rpc.isModern && !target.format) {
      checkMirroredHeaders(rpc.http.request, 'tools/call', { ...call }, tool.definition);
    }
    const hasOutput =
      tool?.definition.outputSchema !== undefined && this.budgetOf(target) === Infinity;
    return {
      run: (hooks) => this.call(rpc, served, name, args, hooks).catch(toolErrorOrThrow),
      outputSchema: hasOutput
        ? (this.servedCatalogs.definitionOf(tool).outputSchema as JsonObject)
        : undefined,
    };
  }

  private async inSearchMode(
    rpc: RpcRequest,
    served: ServedCatalog,
    call: ToolCallParams,
    hooks: ClientHooks,
  ) {
    if (call.name === CALL_TOOL.name) {
      const { name, args } = readCall(call.arguments ?? {});
      return this.call(rpc, served, name, args, hooks);
    }
    const { query, limit } = readSearch(call.arguments ?? {});
    const { server } = rpc.target;
    const found = await this.tools.search(rpc.caller, query, { limit, server });
    const tools = found.flatMap(({ name: full, originalName, description, inputSchema }) => {
      const name = server ? originalName : full;
      return served.tools.get(name)?.name === full ? { name, description, inputSchema } : [];
    });
    return { content: [{ type: 'text', text: JSON.stringify({ tools }) }] };
  }

  private async call(
    rpc: RpcRequest,
    served: ServedCatalog,
    name: string,
    args: JsonObject,
    hooks: ClientHooks,
  ): Promise<JsonObject> {
    const { caller, target } = rpc;
    const tool = toolNamed(rpc, served, name);
    const why = tool ? undefined : whyNotServed(rpc, served, name);
    if (why !== undefined) {
      const server = served.servers.get(target.server ?? '')?.server;
      const error = noSuchTool(name, why);
      const address = {
        kind: 'tool',
        name: target.server ? `${target.server}_${name}` : name,
      } as const;
      this.refused.record(
        {
          request: {
            caller,
            address,
            argumentBytes: 0,
            context: readContext(hooks.context),
            options: hooks,
          },
          server,
        },
        error,
      );
      throw error;
    }
    const counted = alreadyCounted(ownUri(tool, args), bodyLease(rpc.http.request));
    const answer = await this.approvedCalls.call(
      caller,
      tool?.name ?? name,
      counted,
      askingAs(tool?.source?.server.name, hooks),
    );
    if (answer.status !== 'completed') {
      const mount = this.address.of(rpc.http.request) + this.prefix.path;
      const mayOpenConsole =
        this.settings.console && (answer.approval.mayDecide || hasRole(caller, 'operator'));
      return approvalPending(answer.approval, mayOpenConsole ? `${mount}/console` : undefined);
    }
    const result = resultForClient(rpc, tool, answer.result);
    const budget = this.budgetOf(target);
    // The budget is for what a model reads. An app needs its data whole.
    if (budget === Infinity || (tool && !served.tools.has(name))) return result;
    if (!tool || !servesApps(rpc) || !hasApp(tool)) return withinBudget(result, budget);
    const { structuredContent, _meta, ...forModel } = result;
    return { ...withinBudget(forModel, budget), structuredContent, _meta };
  }

  private budgetOf({ maxOutputBytes = Infinity }: UrlTarget): number {
    return Math.min(maxOutputBytes, this.settings.gatewayMaxOutputBytes ?? Infinity);
  }
}

function servesApps({ client, target }: RpcRequest): boolean {
  return client.showsApps && !target.search;
}

function toolNamed(rpc: RpcRequest, { tools, apps }: ServedCatalog, name: string) {
  return tools.get(name) ?? (servesApps(rpc) ? apps.tools.get(name) : undefined);
}

/** Why this URL has no tool of this name. Undefined leaves the refusal, and its reason, to the call path. */
function whyNotServed(rpc: RpcRequest, served: ServedCatalog, name: string): string | undefined {
  const { apps } = served;
  if (servesApps(rpc) && apps.unclearNames.has(name)) {
    return apps.mayCall
      ? 'Several servers with an app have a tool of this name. Connect to gateway/servers/{name}, or to a toolset with only one of them.'
      : "Several servers at this URL have an app, and a call does not say whose it is. Connect to gateway/servers/{name}, or add ?apps=shared to let their apps call each other's tools.";
  }
  if (served.appOnlyNames.has(name)) return "Only its server's app may call it.";
  const { server } = rpc.target;
  return server && (served.servers.get(server)?.status.error ?? '');
}

/**
 * A model calls `{server}_read_resource` with the gateway's URI from a link, so this turns it back
 * into the server's own.
 */
function ownUri(tool: CatalogTool | undefined, args: JsonObject): JsonObject {
  if (tool?.kind !== 'resource' || typeof args.uri !== 'string') return args;
  const resolved = resolveUri({ search: false }, args.uri);
  return resolved?.server === tool.source.server.name ? { ...args, uri: resolved.uri } : args;
}

function noSuchTool(name: string, why = ''): McpCatalogError {
  const message = `There is no tool named "${excerpt(name, 64)}". ${why}`;
  return new McpCatalogError('tool_not_found', message.trim());
}
