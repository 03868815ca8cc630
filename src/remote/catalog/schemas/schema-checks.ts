import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { describeProblems, invalid } from '../../../core/common/errors';
import type { JsonObject } from '../../../core/common/json/json';
import type { McpToolResult } from '../../../core/common/mcp-types';
import type { CatalogTool } from '../catalog-tool';
import { type SchemaCheck, compileSchema } from './schema-compiler';

const MAX_COMPILED_TOOLS = 2000;

interface Checks {
  input?: SchemaCheck;
  output?: SchemaCheck;
}

/** Checks values against a tool's schemas, which are compiled on its first call. */
@Injectable()
export class SchemaChecks {
  // Two caches, so that a server cannot copy a code tool's definition and share its trusted check.
  private readonly ofCode = new Map<string, Checks>();
  private readonly ofServers = new LRUCache<string, Checks>({ max: MAX_COMPILED_TOOLS });

  /**
   * Throws if the arguments are invalid. Those too complex to check are left to a remote server,
   * but are refused for a code tool, whose handler relies on this check.
   */
  checkArguments(
    _tenantId: string,
    tool: CatalogTool,
    args: JsonObject,
  ): Promise<void> | undefined {
    const tooComplex = [{ field: 'arguments', message: 'are too complex to check in time' }];
    const problems =
      this.checksOf(tool).input?.(args, 'arguments') ?? (tool.kind === 'code' ? tooComplex : []);
    if (problems.length > 0) throw invalid(problems, 'invalid_arguments');
    return undefined;
  }

  /** A warning for the call's record, if the result misses the tool's output schema. */
  resultWarning(
    _tenantId: string,
    tool: CatalogTool,
    result: McpToolResult,
  ): string | undefined | Promise<string | undefined> {
    if (!tool.definition.outputSchema || result.isError) return undefined;
    const problems = this.checksOf(tool).output?.(result.structuredContent, 'structuredContent');
    if (!problems?.length) return undefined;
    // The path is left out, because its keys are part of the result and must stay out of the
    // record.
    const rules = problems.slice(0, 3).map(({ message }) => ({ field: 'A value', message }));
    return `The result misses the tool's output schema. ${describeProblems(rules)}`;
  }

  private checksOf({ kind, version, maskedHash, definition }: CatalogTool): Checks {
    // One tenant's masked schema must not be used for another's tool of the same version.
    const key = maskedHash ?? version;
    const trusted = kind === 'code';
    const cache = trusted ? this.ofCode : this.ofServers;
    let checks = cache.get(key);
    if (!checks) {
      const compile = (schema?: JsonObject) => {
        try {
          return schema && compileSchema(schema, { trusted });
        } catch {
          return undefined;
        }
      };
      checks = { input: compile(definition.inputSchema), output: compile(definition.outputSchema) };
      cache.set(key, checks);
    }
    return checks;
  }
}
