import { uuidv7 } from 'uuidv7';
import { CallLog, type Ending, endingOf } from '../log/call-log';
import type { CallRow } from '../log/call.repository';
import type { CallContext, CallResult } from './call-context';

/** Keeps one call's row in the log up to date. Only tool calls have one. */
export class CallRecorder {
  readonly callId = uuidv7();
  /** The size of the server's reply, if the connection has told it. */
  responseBytes: number | undefined;
  private readonly began = performance.now();
  private readonly row: CallRow | undefined;
  private warning: string | undefined;

  constructor(
    private readonly log: CallLog,
    { request, target }: CallContext,
    approvalId: string | null,
  ) {
    if (target.kind !== 'tool') return;
    this.row = log.open(
      this.callId,
      request.caller,
      target.tool,
      request.argumentBytes ?? 0,
      approvalId,
    );
  }

  /** Resolves once the row is committed. Only then may the call be sent. */
  start(): Promise<void> | undefined {
    return this.row && this.log.start(this.row);
  }

  warn(warning: string | undefined): void {
    if (warning) this.warning = this.warning ? `${this.warning} ${warning}` : warning;
  }

  succeed(result: CallResult): void {
    if (!this.row) return;
    const responseBytes = this.responseBytes ?? Buffer.byteLength(JSON.stringify(result));
    this.end({
      outcome: result.isError ? 'tool_error' : 'ok',
      responseBytes,
      warning: this.warning,
    });
  }

  fail(error: unknown): void {
    this.end(endingOf(error));
  }

  private end(ending: Ending): void {
    if (this.row) this.log.end(this.row, ending, performance.now() - this.began);
  }
}
