import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import type { JsonObject } from '../../core/common/json/json';
import type { McpToolResult } from '../../core/common/mcp-types';
import type { RequestOptions } from '../../remote/connections/connection';
import { ConnectionPool } from '../../remote/connections/pool/connection-pool';
import { ExpectedTools } from '../../remote/discovery/expected-tools';
import { ResourceTool } from '../../remote/resources/resource-tool';
import type { ScopedTool } from '../restrictions/restriction';
import { runCodeTool } from './code-tool-runner';

/** A call that has passed every check and has its row in the log. */
export interface ClearedCall {
  caller: McpCaller;
  callId: string;
  tool: ScopedTool;
  args: JsonObject;
  /** True if the call rests on an approval, an allow rule or a pin, which hold for one definition. */
  needsSameDefinition: boolean;
}

/** Sends a cleared call to wherever its kind of tool lives. */
@Injectable()
export class ToolRunner {
  constructor(
    private readonly pool: ConnectionPool,
    private readonly resources: ResourceTool,
    private readonly expectedTools: ExpectedTools,
  ) {}

  run(
    { caller, callId, tool, args, needsSameDefinition }: ClearedCall,
    options: RequestOptions,
  ): Promise<McpToolResult> {
    if (tool.kind === 'code') return runCodeTool(tool.code, args, { caller, callId }, options);
    const { source, readable } = tool;
    const { userId } = caller;
    if (tool.kind === 'resource') {
      return this.resources.run({ caller, source: { ...source, userId }, readable }, args, options);
    }
    const expected = needsSameDefinition ? this.expectedTools.of(source, tool.version) : undefined;
    return this.pool.get(source, userId).callTool(tool.definition, args, options, expected);
  }
}
