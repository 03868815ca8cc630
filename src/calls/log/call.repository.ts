import { Injectable } from '@nestjs/common';
import { isUUID } from 'class-validator';
import { DAY } from '../../core/common/duration';
import { Database } from '../../core/database/database';
import { type McpPage, firstIdAt, iso, readHistory, timeOfId } from '../../core/database/history';
import { Settings } from '../../core/options/settings';
import { IS_ERROR } from './call-errors';
import { CallQuery } from './call-query.dto';
import type { McpCallRecord } from './call-record';
import type { CallRow } from './call-row';
import { renewal } from './call-writer.repository';
import { Call } from './call.entity';
import { type HiddenServers, hiddenParameter, notHidden } from './hidden-servers';
import { CallPayloads } from './payloads/call-payloads.entity';
import type { CounterChange } from './quota-counters';

/** A process that has not been seen for this long may be dead, so its open calls read `unknown`. */
const SILENCE = `interval '4 seconds'`;
const OUTCOME = `coalesce(failure, CASE WHEN duration_ms IS NOT NULL THEN 'ok'
  WHEN EXISTS (SELECT FROM mcp.call_writers w WHERE w.id = writer AND seen_at > now() - ${SILENCE}) THEN 'running'
  ELSE 'unknown' END)`;

/** The columns of `mcp.calls` as an `McpCallRecord`. */
export const CALL_RECORD = `id, ${iso('started_at')} AS "startedAt", user_id AS "userId", kind, tool, server,
  approval_id AS "approvalId", ${OUTCOME} AS outcome, error_code AS "errorCode", error_message AS "errorMessage", warning,
  duration_ms AS "durationMs", request_bytes AS "requestBytes", response_bytes AS "responseBytes",
  json_strip_nulls(json_build_object('agentId', agent_id, 'runId', run_id, 'toolCallId', tool_call_id)) AS context, client`;

/** An older call is past its retention. It waits for its partition to be dropped, and is shown to nobody. */
export function firstKeptId({ callRetention }: Settings): string {
  return firstIdAt(Date.now() - callRetention);
}

/** In the order that `mcp.succeed_calls` takes them. */
const AT_SUCCESS = ['tenantId', 'id', 'responseBytes', 'durationMs', 'resultIn'] as const;

/** What is committed together before some calls are sent. */
export interface StartingCalls {
  rows: CallRow[];
  payloads: CallPayloads[];
  writerId: string;
  /** Set if the writer's row has to be stored or renewed with them. */
  firstOpenCall?: string;
  counters: CounterChange[];
}

/** Writes calls in batches, through SQL functions that keep their plans, and reads them. */
@Injectable()
export class CallRepository {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  /** If a counter would pass its cap, no call is stored, and this returns what each counter stands at. */
  async start({
    rows,
    payloads,
    writerId,
    firstOpenCall,
    counters,
  }: StartingCalls): Promise<number[] | undefined> {
    const parameters: unknown[] = [JSON.stringify(rows), writerId, earliestOf(rows)];
    const add = (value: unknown) => `$${parameters.push(value)}`;
    const isCounted = counters.length > 0;
    const steps = isCounted
      ? [`spent AS (SELECT mcp.spend_quotas(${add(JSON.stringify(counters))}) AS totals)`]
      : [];
    if (firstOpenCall) steps.push(`writer AS (${renewal('$2', add(firstOpenCall))})`);
    const writes = ['mcp.start_calls($1, $2, $3)', ...payloadWrites(payloads, add)];
    const select = isCounted
      ? `SELECT totals, ${writes.map((write) => `CASE WHEN totals IS NULL THEN ${write} END`).join()} FROM spent`
      : `SELECT ${writes.join()}`;
    const [row] = await this.database.query<{ totals?: number[] | null }>(
      withSteps(steps, select),
      parameters,
    );
    return row?.totals ?? undefined;
  }

  /** Safe to repeat. A call that never started, such as a denied one, gets its row here. */
  async end(rows: CallRow[], payloads: CallPayloads[] = []): Promise<void> {
    const parameters: unknown[] = [];
    const add = (value: unknown) => `$${parameters.push(value)}`;
    const [succeeded, others] = [
      rows.filter(isPlainSuccess),
      rows.filter((row) => !isPlainSuccess(row)),
    ];
    const writes = payloadWrites(payloads, add);
    if (succeeded.length > 0) {
      const arrays = AT_SUCCESS.map((field) => arrayOf(succeeded.map((row) => row[field])));
      writes.push(
        `mcp.succeed_calls(${[earliestOf(succeeded), ...arrays].map(add).join()}) AS ended`,
      );
    }
    if (others.length > 0) writes.push(`mcp.end_calls(${add(JSON.stringify(others))})`);
    const [row] = await this.database.query<{ ended?: number }>(
      `SELECT ${writes.join()}`,
      parameters,
    );
    // Some rows were not updated: another replica has marked them as lost, or they have been deleted.
    if ((row?.ended ?? 0) < succeeded.length)
      await this.database.query('SELECT mcp.end_calls($1)', [JSON.stringify(succeeded)]);
  }

  async find(tenantId: string, id: string, hidden: HiddenServers) {
    if (!isUUID(id)) return undefined;
    const [row] = await this.database.query<McpCallRecord & Pick<Call, 'argumentsIn' | 'resultIn'>>(
      `SELECT ${CALL_RECORD}, arguments_in AS "argumentsIn", result_in AS "resultIn" FROM mcp.calls
       WHERE tenant_id = $1 AND id = $2 AND ${notHidden('$3')} AND id >= $4`,
      [tenantId, id, hiddenParameter(hidden), firstKeptId(this.settings)],
    );
    return row;
  }

  page(tenantId: string, query: CallQuery, hidden: HiddenServers): Promise<McpPage<McpCallRecord>> {
    const isDerived = ['ok', 'running', 'unknown'].includes(query.outcome ?? '');
    const newest = Math.min(
      Date.now(),
      query.cursor ? timeOfId(query.cursor) : Infinity,
      query.to ? Date.parse(query.to) : Infinity,
    );
    const where = {
      '? <= id': firstKeptId(this.settings),
      'user_id = ?': query.userId,
      'kind = ?': query.kind,
      'tool = ?': query.tool,
      'server = ?': query.server,
      'agent_id = ?': query.agentId,
      'run_id = ?': query.runId,
      'tool_call_id = ?': query.toolCallId,
      [`${isDerived ? OUTCOME : 'failure'} = ?`]: query.outcome,
      [query.failed ? 'failure IS NOT NULL AND ?' : 'failure IS NULL AND NOT ?']: query.failed,
      [query.error ? `${IS_ERROR} AND ?` : `(${IS_ERROR}) IS NOT TRUE AND NOT ?`]: query.error,
      [notHidden('?')]: hiddenParameter(hidden),
    };
    return readHistory(
      this.database,
      { select: `SELECT ${CALL_RECORD} FROM mcp.calls`, tenantId, where, splitAt: newest - DAY },
      query,
    );
  }
}

function isPlainSuccess(row: CallRow): boolean {
  return row.outcome === 'ok' && row.isStored === true && row.warning === undefined;
}

/** JSON differs from PostgreSQL's arrays only in its brackets and escapes, and is made much faster than the driver makes those. */
function arrayOf(values: unknown[]): unknown {
  const json = JSON.stringify(values);
  return json.includes('\\') ? values : `{${json.slice(1, -1)}}`;
}

function earliestOf(rows: CallRow[]): number {
  return Math.min(...rows.map(({ startedAt }) => startedAt));
}

/** Each ciphertext is a parameter of its own, since an array of them would be escaped and parsed again. */
function payloadWrites(payloads: CallPayloads[], add: (value: unknown) => string): string[] {
  return payloads.map(
    ({ tenantId, id, sealed }) => `mcp.keep_payloads(${add(tenantId)}, ${add(id)}, ${add(sealed)})`,
  );
}

function withSteps(steps: string[], select: string): string {
  return steps.length === 0 ? select : `WITH ${steps.join()} ${select}`;
}
