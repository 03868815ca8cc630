import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { MINUTE, SECOND } from '../../../core/common/duration';
import {
  type FieldProblem,
  describeProblems,
  invalid,
  limitExceeded,
} from '../../../core/common/errors';
import type { JsonObject } from '../../../core/common/json/json';
import type { McpToolResult } from '../../../core/common/mcp-types';
import { excerpt } from '../../../core/common/text';
import { MemoryBudget } from '../../../core/memory/memory-budget';
import type { CatalogTool } from '../catalog-tool';
import { inlineCapacity } from './check-cost';
import { CheckerPool } from './checker-pool';
import { InlineCheck, TOO_COSTLY } from './inline-check';
import { clientCodeSize } from './schema-compiler';

const TIME_LIMIT = 2 * SECOND;
/** How long a task waits for a checker. A result holds memory, and its check only gives a warning. */
const PATIENCE = { inputSchema: 5 * SECOND, outputSchema: SECOND / 4 };
const FAILURES = { max: 10_000, ttl: 5 * MINUTE };
const ENTRY_BYTES = 500;

type Side = 'inputSchema' | 'outputSchema';

/** The problems of a value. Undefined if it cannot be checked, and `busy` if it cannot just now. */
type Verdict = FieldProblem[] | undefined | 'busy';

interface Prepared {
  inline?: InlineCheck;
  /** The schema as a checker takes it. Missing if it is known to be invalid. */
  json?: string;
}

/**
 * Checks values against a tool's schemas, which are compiled on its first call. A check that is
 * sure to be quick is made at once, with no promise. Any other goes to a checker process.
 */
@Injectable()
export class SchemaChecks implements OnApplicationShutdown {
  private readonly prepared: LRUCache<string, Prepared>;
  /** By tenant, so that one tenant's values cannot switch off the checks of another. */
  private readonly failures = new LRUCache<string, true>(FAILURES);
  private readonly checkers: CheckerPool;

  constructor(budget: MemoryBudget) {
    const cacheBytes = Math.ceil(budget.cacheBytes / 2);
    this.prepared = new LRUCache({
      maxSize: cacheBytes,
      sizeCalculation: ({ inline, json = '' }) =>
        ENTRY_BYTES + (inline?.bytes ?? 0) + 2 * json.length,
    });
    this.checkers = new CheckerPool({ time: TIME_LIMIT, cacheBytes });
  }

  onApplicationShutdown(): void {
    this.checkers.close();
  }

  /**
   * Throws if the arguments are invalid. Those that cannot be checked are left to a remote server,
   * but are refused for a code tool, whose handler relies on this check.
   */
  checkArguments(tenantId: string, tool: CatalogTool, args: JsonObject): Promise<void> | undefined {
    const verdict = this.check(tenantId, tool, 'inputSchema', args);
    if (verdict instanceof Promise) return verdict.then((late) => requireValid(tool, late));
    requireValid(tool, verdict);
    return undefined;
  }

  /** A warning for the call's record, if the result misses the tool's output schema. */
  resultWarning(
    tenantId: string,
    tool: CatalogTool,
    result: McpToolResult,
  ): string | undefined | Promise<string | undefined> {
    if (!tool.definition.outputSchema || result.isError) return undefined;
    const verdict = this.check(tenantId, tool, 'outputSchema', result.structuredContent);
    return verdict instanceof Promise ? verdict.then(warningOf) : warningOf(verdict);
  }

  /**
   * How many characters of code the 1.x client makes of a schema. Infinity if it cannot compile it
   * in time, and undefined if no checker is free within `patience`.
   */
  async clientCodeSize(
    tenantId: string,
    schema: JsonObject,
    patience: number,
  ): Promise<number | undefined> {
    if (inlineCapacity(schema) > 0) return clientCodeSize(schema);
    if (patience <= 0) return undefined;
    const task = { kind: 'measure', schema: JSON.stringify(schema) } as const;
    const reply = await this.checkers.run(tenantId, task, undefined, patience);
    return reply && (reply.codeSize ?? Infinity);
  }

  private check(
    tenantId: string,
    tool: CatalogTool,
    side: Side,
    value: unknown,
  ): Verdict | Promise<Verdict> {
    // The kind keeps a server from copying a code tool's definition to share its trusted check, and
    // one tenant's masked schema must not be used for another's tool of the same version.
    const key = `${tool.kind} ${side} ${tool.maskedHash ?? tool.version}`;
    const trusted = tool.kind === 'code';
    let prepared = this.prepared.get(key);
    if (!prepared) this.prepared.set(key, (prepared = prepare(tool.definition[side]!, trusted)));

    const { inline, json } = prepared;
    const problems = inline ? inline.check(value) : TOO_COSTLY;
    if (problems !== TOO_COSTLY) return problems;

    const attempt = `${key} ${tenantId}`;
    if (json === undefined || this.failures.has(attempt)) return undefined;
    const task = { kind: 'check', schema: json, key, trusted } as const;
    return this.checkers.run(tenantId, task, value, PATIENCE[side]).then((reply) => {
      if (reply?.hasFailed && !trusted) this.failures.set(attempt, true);
      if (reply) return reply.problems;
      if (!trusted || !this.checkers.cannotStart) return 'busy';
      const found = InlineCheck.trusting(tool.definition[side]!).check(value);
      return found === TOO_COSTLY ? undefined : found;
    });
  }
}

function prepare(schema: JsonObject, trusted: boolean): Prepared {
  try {
    return { inline: InlineCheck.of(schema, trusted), json: JSON.stringify(schema) };
  } catch {
    return {};
  }
}

function requireValid({ kind }: CatalogTool, verdict: Verdict): void {
  if (Array.isArray(verdict)) {
    if (verdict.length === 0) return;
    const problems = verdict.map(({ field, message }) => ({
      field: excerpt(`arguments${field}`, 200),
      message: excerpt(message),
    }));
    throw invalid(problems, 'invalid_arguments');
  }
  if (kind !== 'code') return;
  if (verdict === 'busy') {
    throw limitExceeded(
      'These arguments are costly to check, and this tenant has no time left for such checks. Try again shortly.',
      5,
    );
  }
  throw invalid(
    [{ field: 'arguments', message: 'are too complex to check in time' }],
    'invalid_arguments',
  );
}

function warningOf(verdict: Verdict): string | undefined {
  if (!Array.isArray(verdict) || verdict.length === 0) return undefined;
  // The path is left out, because its keys are part of the result and must stay out of the record.
  const rules = verdict
    .slice(0, 3)
    .map(({ message }) => ({ field: 'A value', message: excerpt(message) }));
  return `The result misses the tool's output schema. ${describeProblems(rules)}`;
}
