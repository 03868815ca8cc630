import { Injectable } from '@nestjs/common';
import { McpToolsService } from '../../../calls/tools/mcp-tools.service';
import { McpCatalogError } from '../../../core/common/errors';
import type { JsonObject } from '../../../core/common/json/json';
import { excerpt } from '../../../core/common/text';
import { Settings } from '../../../core/options/settings';
import { RoutePrefix } from '../../../core/tenancy/route-prefix';
import type { CatalogTool } from '../../../remote/catalog/catalog-tool';
import type { Exchange } from '../exchange';
import { checkMirroredHeaders } from '../http/mirrored-header-check';
import { PublicAddress } from '../http/public-address';
import { type Offer, Offers } from '../offers';
import { resolveUri } from '../scope';
import { ApprovalWait, approvalPending } from './approval-wait';
import type { Audience } from './held-call';
import { CALL_TOOL, SEARCH_TOOLS, readCall, readSearch } from './search-mode';
import { failure, presented, toolError } from './tool-results';

export interface ToolCall {
  name: string;
  arguments?: JsonObject;
}

/** A call that is ready to run, and the output schema that its client has been shown. */
interface PreparedCall {
  run: (hooks: Audience) => Promise<JsonObject>;
  outputSchema?: JsonObject;
}

/** `tools/list` and `tools/call`. */
@Injectable()
export class ToolMethods {
  constructor(
    private readonly offers: Offers,
    private readonly tools: McpToolsService,
    private readonly address: PublicAddress,
    private readonly prefix: RoutePrefix,
    private readonly settings: Settings,
  ) {}

  async list({ caller, scope }: Exchange): Promise<JsonObject[]> {
    if (scope.search) return [SEARCH_TOOLS, CALL_TOOL];
    return this.offers.list(await this.offers.of(caller, scope));
  }

  async prepare(exchange: Exchange, call: ToolCall): Promise<PreparedCall> {
    const { caller, scope } = exchange;
    const { name, arguments: args = {} } = call;
    const offer = await this.offers.of(caller, scope);
    if (scope.search) {
      if (name !== SEARCH_TOOLS.name && name !== CALL_TOOL.name) throw noSuchTool(name);
      // A wrong name is here a wrong argument, which the model must see to put it right.
      return { run: (hooks) => this.inSearchMode(exchange, offer, call, hooks).catch(toolError) };
    }
    const tool = offer.tools.get(name);
    if (tool && exchange.isModern) {
      checkMirroredHeaders(exchange.visit.request, 'tools/call', { ...call }, tool.definition);
    }
    const hasOutput = tool?.definition.outputSchema !== undefined;
    return {
      run: (hooks) => this.call(exchange, offer, name, args, hooks).catch(failure),
      outputSchema: hasOutput
        ? (this.offers.definitionOf(tool).outputSchema as JsonObject)
        : undefined,
    };
  }

  private async inSearchMode(exchange: Exchange, offer: Offer, call: ToolCall, hooks: Audience) {
    if (call.name === CALL_TOOL.name) {
      const { name, args } = readCall(call.arguments ?? {});
      return this.call(exchange, offer, name, args, hooks);
    }
    const { query, limit } = readSearch(call.arguments ?? {});
    const { server } = exchange.scope;
    const found = await this.tools.search(exchange.caller, query, { limit, server });
    const tools = found.flatMap(({ name: full, originalName, description, inputSchema }) => {
      const name = server ? originalName : full;
      return offer.tools.get(name)?.name === full ? { name, description, inputSchema } : [];
    });
    return { content: [{ type: 'text', text: JSON.stringify({ tools }) }] };
  }

  private async call(
    exchange: Exchange,
    offer: Offer,
    name: string,
    args: JsonObject,
    hooks: Audience,
  ): Promise<JsonObject> {
    const { caller, scope } = exchange;
    const tool = offer.tools.get(name);
    if (!tool && scope.server)
      throw noSuchTool(name, offer.servers.get(scope.server)?.status.error);
    const wait = new ApprovalWait(hooks);
    const waitForApproval = this.settings.gatewayApprovalWait;
    try {
      const answer = await this.tools.call(caller, tool?.name ?? name, ownUri(tool, args), {
        waitForApproval,
        ...hooks,
        ...wait.options,
      });
      if (answer.status === 'completed') return presented(exchange, tool, answer.result);
      const mount = this.address.of(exchange.visit.request) + this.prefix.path;
      return approvalPending(answer.approval, mount, this.settings.console);
    } finally {
      wait.end();
    }
  }
}

/** A model gives `{server}_read_resource` the URI that it was shown in a link. */
function ownUri(tool: CatalogTool | undefined, args: JsonObject): JsonObject {
  if (tool?.kind !== 'resource' || typeof args.uri !== 'string') return args;
  const resolved = resolveUri({ search: false }, args.uri);
  return resolved?.server === tool.source.server.name ? { ...args, uri: resolved.uri } : args;
}

function noSuchTool(name: string, why?: string | null): McpCatalogError {
  const message = `There is no tool named "${excerpt(name, 64)}". ${why ?? ''}`;
  return new McpCatalogError('tool_not_found', message.trim());
}
