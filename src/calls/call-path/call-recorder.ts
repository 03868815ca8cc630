import { uuidv7 } from 'uuidv7';
import { McpCatalogError, type McpErrorCode } from '../../core/common/errors';
import { stringifyExactJson } from '../../core/common/json/exact-json';
import { type JsonObject, isObject } from '../../core/common/json/json';
import type { McpCallOutcome, McpToolResult } from '../../core/common/mcp-types';
import { excerpt } from '../../core/common/text';
import { timeOfId } from '../../core/database/history';
import { isServerName } from '../../registry/servers/rules/server-rules';
import { Server, isPersonal } from '../../registry/servers/server.entity';
import { isToolName } from '../../remote/catalog/tool-names';
import { CallLog } from '../log/call-log';
import type { CallRow } from '../log/call-row';
import { Payload, payloadOf } from '../log/payloads/payloads';
import type { QuotaCounter } from '../log/quota-counters';
import { type CallRequest, type CallResult, nameOf } from './call-context';

const MAX_MESSAGE_LENGTH = 499;
const MAX_NAME_LENGTH = 255;

/** The errors of a call that could not be made as it was asked for. */
export const REFUSALS = [
  'invalid_arguments',
  'body_too_large',
  'tool_not_found',
  'not_found',
  'server_disabled',
  'quota_exceeded',
] as const;

const OUTCOME_OF: Partial<Record<McpErrorCode, McpCallOutcome>> = {
  server_timeout: 'timeout',
  outcome_unknown: 'unknown',
  cancelled: 'cancelled',
  call_denied: 'denied',
  approval_rejected: 'denied',
  ...Object.fromEntries(REFUSALS.map((code) => [code, 'refused'])),
};

/** What a row is about. `server` is missing for a code tool, and where the target was not found. */
export interface RecordedCall {
  request: Pick<CallRequest, 'caller' | 'address' | 'argumentBytes' | 'context' | 'options'>;
  server?: Server;
  approvalId?: string | null;
  /**
   * True if there are interceptors and the call has not passed them. Its URI or arguments may then
   * hold what they would remove, so the row must quote neither.
   */
  isUnchecked?: boolean;
}

/** Keeps one call's row in the log up to date. A completion has none, since each keystroke may make one. */
export class CallRecorder {
  readonly callId = uuidv7();
  /** The size of the server's reply, if the connection has told it. */
  responseBytes: number | undefined;

  private readonly began = performance.now();
  private readonly row: CallRow | undefined;
  private readonly isUnchecked: boolean;
  private readonly hidesUri: boolean;
  private captures: boolean;

  constructor(
    private readonly log: CallLog,
    { request, server, approvalId = null, isUnchecked = false }: RecordedCall,
  ) {
    const { caller, address, context, options } = request;
    this.isUnchecked = isUnchecked;
    this.hidesUri = isUnchecked && address.kind === 'resource';
    this.captures = server?.definition.capturePayloads ?? false;
    if (address.kind === 'completion') return;
    const name = this.hidesUri ? '' : String(nameOf(address));
    this.row = {
      tenantId: caller.tenantId,
      id: this.callId,
      startedAt: timeOfId(this.callId),
      userId: caller.userId,
      kind: address.kind === 'tool' ? undefined : address.kind,
      tool: isToolName(name) ? name : excerpt(name, MAX_NAME_LENGTH),
      server:
        server?.name ??
        (address.kind !== 'tool' && isServerName(address.server) ? address.server : null),
      isPersonal: (server && isPersonal(server)) || undefined,
      approvalId,
      requestBytes: request.argumentBytes,
      agentId: context.agentId,
      runId: context.runId,
      toolCallId: context.toolCallId,
      client: options.client && excerpt(String(options.client), MAX_NAME_LENGTH),
      argumentsIn: undefined,
      isStored: undefined,
      responseBytes: undefined,
      durationMs: undefined,
      outcome: undefined,
      errorCode: undefined,
      errorMessage: undefined,
      warning: undefined,
      resultIn: undefined,
    };
  }

  /** Resolves once the row is committed and counted. Only then may the call be sent. */
  start(args: JsonObject, counters: QuotaCounter[]): Promise<void> | undefined {
    if (this.captures && !this.log.canCapture) {
      this.captures = false;
      this.warn('Nothing was captured, since the option encryptionKeys is not set.');
    }
    return (
      this.row && this.log.start(this.row, counters, this.captures ? payloadOf(args) : undefined)
    );
  }

  warn(warning: string | undefined): void {
    if (warning && this.row)
      this.row.warning = this.row.warning ? `${this.row.warning} ${warning}` : warning;
  }

  succeed(result: CallResult): void {
    if (!this.row) return;
    const payload = this.captures ? payloadOf(result) : undefined;
    this.row.responseBytes = this.responseBytes ?? Buffer.byteLength(stringifyExactJson(result));
    const failed = this.row.kind === undefined && result.isError;
    if (failed)
      this.row.errorMessage =
        excerpt(textOf(result as McpToolResult), MAX_MESSAGE_LENGTH) || undefined;
    this.end(failed ? 'tool_error' : 'ok', payload);
  }

  /** `wasAnswered` means that the server has answered, and that the failure came after. */
  fail(error: unknown, wasAnswered = false): void {
    if (!this.row) return;
    // Any other error is a fault of ours, whose message nobody has checked for secrets.
    const known = error instanceof McpCatalogError ? error : undefined;
    this.row.errorCode = known?.code;
    // A complaint about arguments names their fields, which may be data, such as the keys of a map.
    const mayQuote = this.hidesUri || (this.isUnchecked && known?.code === 'invalid_arguments');
    if (known && !mayQuote) this.row.errorMessage = excerpt(known.message, MAX_MESSAGE_LENGTH);
    this.row.responseBytes = this.responseBytes;
    this.end(wasAnswered ? 'withheld' : ((known && OUTCOME_OF[known.code]) ?? 'failed'));
  }

  private end(outcome: McpCallOutcome, payload?: Payload): void {
    const durationMs = Math.round((performance.now() - this.began) * 10) / 10;
    if (this.row) this.log.end(Object.assign(this.row, { outcome, durationMs }), payload);
  }
}

/** Nothing has validated a server's content blocks. */
function textOf({ content }: McpToolResult): string {
  const block = (content as unknown[]).find((it) => isObject(it) && typeof it.text === 'string');
  return (block as { text: string } | undefined)?.text ?? '';
}
