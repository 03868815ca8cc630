import { Injectable, Logger } from '@nestjs/common';
import { Batcher } from '../../core/common/batcher';
import { SECOND } from '../../core/common/duration';
import { hasCode, messageOf } from '../../core/common/errors';
import { EventBus } from '../../core/events/event-bus';
import type { CallRow, LogEntry } from './call-row';
import { CallRepository } from './call.repository';
import { OpenRows } from './open-rows';
import { CallPayloads } from './payloads/call-payloads.entity';
import { Payload, Payloads } from './payloads/payloads';
import { type CounterChange, type QuotaCounter, admit, idOfCounter } from './quota-counters';

/** Outcomes are gathered for this many milliseconds. If the process is killed meanwhile, they read `unknown`. */
const GATHER_TIME = 25;
/** Captured results are written sooner once there is this much of them. Larger strings cost far more to allocate and collect. */
const GATHER_LENGTH = 48 * 1024;
/** How many outcomes, and how much of their captured results, are kept in memory while the database is away. */
const MAX_UNWRITTEN = 100_000;
const MAX_UNWRITTEN_PAYLOADS = 16 * 2 ** 20;
/** Bounds a batch's payloads, each of which may be 64 KiB. */
const MAX_CALLS_PER_BATCH = 500;

interface Start extends LogEntry {
  counters: QuotaCounter[];
  /** Set if one of the counters is full. The row is then not stored. */
  refusal?: Error;
}

/**
 * Writes the record of every call. Calls that start together share one commit, which also counts them
 * against their quotas. Nobody waits for an outcome to be written, so outcomes go in batches of their own.
 */
@Injectable()
export class CallLog {
  private readonly logger = new Logger('McpCalls');
  private readonly starts = new Batcher<Start>(
    (starts) => this.writeStarts(starts),
    MAX_CALLS_PER_BATCH,
  );
  private readonly ends = new Batcher<LogEntry>(
    (entries) => this.writeEnds(entries),
    MAX_CALLS_PER_BATCH,
  );
  private unwritten: LogEntry[] = [];
  private heldPayloads = 0;
  private gatheredPayloads = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly repository: CallRepository,
    private readonly open: OpenRows,
    private readonly payloads: Payloads,
    private readonly events: EventBus,
  ) {}

  get canCapture(): boolean {
    return this.payloads.canSeal;
  }

  /** Resolves once the row is committed. Only then may the call be sent. It rejects if a counter is full. */
  start(row: CallRow, counters: QuotaCounter[], payload?: Payload): Promise<void> {
    const start: Start = { row, payload, counters };
    const written = this.starts.add(start);
    return counters.length === 0
      ? written
      : written.then(() => start.refusal && Promise.reject(start.refusal));
  }

  /** Takes a row that has its outcome, and writes it shortly after. */
  end(row: CallRow & Required<Pick<CallRow, 'outcome' | 'durationMs'>>, payload?: Payload): void {
    const hasRoom = payload && this.heldPayloads < MAX_UNWRITTEN_PAYLOADS;
    if (hasRoom) this.heldPayloads += payload.json.length;
    else if (payload)
      row.warning =
        `${row.warning ?? ''} Its result was not captured, since the database could not keep up.`.trim();
    this.writeLater({ row, payload: hasRoom ? payload : undefined }, GATHER_TIME);
    if (hasRoom && (this.gatheredPayloads += payload.json.length) > GATHER_LENGTH)
      void this.flush();
    const { tenantId, userId, id: callId, kind = 'tool', tool, server, outcome, durationMs } = row;
    const event = {
      tenantId,
      userId,
      callId,
      kind,
      tool,
      server,
      outcome,
      durationMs,
      isPersonal: row.isPersonal,
    };
    this.events.emit('call.finished', event);
  }

  /** Resolves when all that has ended so far is written, or cannot be for now. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.gatheredPayloads = 0;
    for (const entry of this.unwritten) void this.ends.add(entry);
    this.unwritten = [];
    return this.ends.drain();
  }

  /**
   * The first commit assumes that every quota has room. If one has not, nothing is stored, and the
   * counts that come back decide which calls go in the next attempt.
   */
  private async writeStarts(starts: Start[]): Promise<void> {
    const used = new Map<string, number>();
    for (;;) {
      const { admitted, refused, changes } = admit(starts, used);
      const totals = admitted.length > 0 ? await this.commit(admitted, changes) : undefined;
      if (!totals) return refused.forEach((counter, start) => (start.refusal = counter.refusal()));
      changes.forEach((change, index) => used.set(idOfCounter(change), totals[index] ?? 0));
    }
  }

  private async commit(starts: Start[], counters: CounterChange[]): Promise<number[] | undefined> {
    const rows = starts.map(({ row }) => row);
    const firstOpenCall = this.open.add(rows);
    const payloads = this.seal(starts, 'argumentsIn');
    const totals = await this.repository.start({
      rows,
      payloads,
      writerId: this.open.writerId,
      firstOpenCall,
      counters,
    });
    if (firstOpenCall) this.open.noteRenewal();
    if (!totals) {
      for (const row of rows) row.isStored = true;
      return undefined;
    }
    this.open.remove(rows);
    for (const row of rows) row.argumentsIn = undefined;
    return totals;
  }

  private seal(entries: LogEntry[], field: 'argumentsIn' | 'resultIn'): CallPayloads[] {
    const captured = entries
      .filter((entry) => entry.payload)
      .map(({ row, payload }): [CallRow, Payload] => [row, payload!]);
    return captured.length === 0
      ? []
      : this.payloads.seal(captured, (row, id) => (row[field] = id));
  }

  private writeLater(entry: LogEntry, delay: number): void {
    if (this.unwritten.length < MAX_UNWRITTEN) this.unwritten.push(entry);
    else this.forget([entry]);
    this.timer ??= setTimeout(() => void this.flush(), delay).unref();
  }

  private async writeEnds(entries: LogEntry[]): Promise<void> {
    try {
      const payloads = this.seal(entries, 'resultIn');
      await this.repository.end(
        entries.map(({ row }) => row),
        payloads,
      );
    } catch (error) {
      if (hasCode(error, 'unavailable'))
        return entries.forEach((entry) => this.writeLater(entry, SECOND));
      this.logger.error(`The call log could not be written: ${messageOf(error)}`);
    }
    this.forget(entries);
  }

  private forget(entries: LogEntry[]): void {
    this.open.remove(entries.map(({ row }) => row));
    for (const { payload } of entries) this.heldPayloads -= payload?.json.length ?? 0;
  }
}
