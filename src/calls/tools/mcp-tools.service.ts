import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { JsonObject } from '../../core/common/json/json';
import { TimeSlices } from '../../core/common/time-slices';
import { parseDto } from '../../core/common/validation';
import { leaseOf } from '../../core/memory/counted-arguments';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { requireRole } from '../../core/tenancy/roles';
import { requireServer } from '../../registry/servers/server-access';
import { type McpToolInfo, presentTool } from '../../remote/catalog/catalog-tool';
import { ModelSchemas } from '../../remote/catalog/models/model-schemas';
import type { McpApproval } from '../approvals/approval';
import { DecisionDto } from '../approvals/approval.dto';
import type { McpChatAnswer } from '../approvals/chat-approvals';
import type { McpCallAnswer, McpCallOptions } from '../call-path/call';
import { readArguments } from '../call-path/call-arguments';
import { CallPath } from '../call-path/call-path';
import { readContext } from '../call-path/read-context';
import {
  type McpInstructions,
  joinedInstructions,
  ownInstructions,
} from '../restrictions/instructions';
import { ToolViews } from '../restrictions/tool-views';
import type { McpToolsetOption } from '../restrictions/toolset';
import { DEFAULT_RESULTS, SearchQuery } from './search.dto';
import { ProviderDto } from './tools.dto';

export interface McpListOptions extends McpToolsetOption {
  /** Also lists the tools that only an MCP App may call. Never give such a list to a model. Default false. */
  includeAppOnly?: boolean;
}

export interface McpModelOptions extends McpToolsetOption {
  /** Whose model gets the tools. By default they suit all three. */
  provider?: 'openai' | 'anthropic' | 'gemini';
}

export interface McpInstructionsOptions extends McpToolsetOption {
  /** Only this server's, as it wrote them. */
  server?: string;
}

export interface McpSearchOptions extends McpToolsetOption {
  /** From 1 to 100. Default 20. */
  limit?: number;
  /** Only the tools of this server. */
  server?: string;
}

/** Lists, searches and calls the tools that a caller may use. */
@Injectable()
export class McpToolsService {
  constructor(
    private readonly views: ToolViews,
    private readonly path: CallPath,
    private readonly memory: MemoryBudget,
    private readonly modelSchemas: ModelSchemas,
  ) {}

  /**
   * Every tool that the caller can see: code tools, then each server's. Throws
   * `tools_not_registered` if the `toolset` given names one that is missing.
   */
  async list(
    caller: McpCaller,
    { toolset, includeAppOnly }: McpListOptions = {},
  ): Promise<McpToolInfo[]> {
    requireRole(caller, 'reader');
    return (await this.views.complete(caller, toolset)).infos(includeAppOnly === true);
  }

  /** Like `list`, with each `inputSchema` as a model's provider takes it. That is a copy, which you may change. */
  async listForModel(caller: McpCaller, options: McpModelOptions = {}): Promise<McpToolInfo[]> {
    requireRole(caller, 'reader');
    const { provider } = parseDto(ProviderDto, { provider: options.provider });
    const { tools } = await this.views.complete(caller, options.toolset);
    const listed: McpToolInfo[] = [];
    await new TimeSlices().each(tools, (tool) =>
      listed.push({ ...presentTool(tool), inputSchema: this.modelSchemas.of(tool, provider) }),
    );
    return listed;
  }

  /** What the servers that the caller and the toolset reach tell a model about their use. */
  async instructions(
    caller: McpCaller,
    { toolset, server }: McpInstructionsOptions = {},
  ): Promise<McpInstructions> {
    requireRole(caller, 'reader');
    const reached = (await this.views.of(caller, toolset)).servers();
    if (server === undefined) return joinedInstructions(reached);
    return ownInstructions(
      requireServer(
        server,
        reached.find((source) => source.server.name === server),
      ),
    );
  }

  /** The tools whose name, description and parameters best match some words, best first. */
  async search(
    caller: McpCaller,
    query: string,
    options: McpSearchOptions = {},
  ): Promise<McpToolInfo[]> {
    requireRole(caller, 'reader');
    const input = { q: query, limit: options.limit };
    const { q = '', limit = DEFAULT_RESULTS } = parseDto(SearchQuery, input);
    return (await this.views.of(caller, options.toolset)).search(q, limit, options.server);
  }

  /** Calls a tool. If it needs approval, nothing is sent: repeat the call once it is approved. */
  async call(
    caller: McpCaller,
    name: string,
    args?: JsonObject,
    options: McpCallOptions = {},
  ): Promise<McpCallAnswer> {
    requireRole(caller, 'agent');
    const turn = this.memory.turn(caller.tenantId, leaseOf(args)?.size ?? 0);
    if (turn) await turn;
    let request;
    try {
      request = toolCall(caller, name, args, options);
    } catch (error) {
      this.path.recordUnreadable(toolCall(caller, name, {}, options), error);
      throw error;
    }
    return this.path.call(request);
  }

  /** Opens the approval that this call would wait for, if it would wait. Never makes the call. */
  async requestApproval(
    caller: McpCaller,
    name: string,
    input?: JsonObject,
    { toolset, context, _meta }: Pick<McpCallOptions, 'toolset' | 'context' | '_meta'> = {},
  ): Promise<McpApproval | undefined> {
    requireRole(caller, 'agent');
    return this.path.requestApproval(toolCall(caller, name, input, { toolset, context, _meta }));
  }

  /**
   * Makes the caller's answer their decision, if `requestApproval` paused this very call under the
   * same `context.toolCallId` and they may decide it. Returns the approval if it was decided.
   */
  async answerApproval(
    caller: McpCaller,
    name: string,
    input: JsonObject | undefined,
    {
      toolset,
      context,
      _meta,
      approved,
      reason,
    }: McpChatAnswer & Pick<McpCallOptions, 'toolset' | 'context' | '_meta'>,
  ): Promise<McpApproval | undefined> {
    requireRole(caller, 'agent');
    const answer = parseDto(DecisionDto, { approved, reason });
    return this.path.answerApproval(
      toolCall(caller, name, input, { toolset, context, _meta }),
      answer,
    );
  }
}

function toolCall(caller: McpCaller, name: string, input: unknown, options: McpCallOptions) {
  const { args, bytes: argumentBytes, size: argumentSize } = readArguments(input);
  return {
    caller,
    address: { kind: 'tool', name } as const,
    args,
    argumentBytes,
    argumentSize,
    context: readContext(options.context),
    options,
  };
}
