import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../../../core/common/duration';
import { McpCatalogError, messageOf } from '../../../core/common/errors';
import { resultTooDeep } from '../../../core/common/json/value-checks';
import { HEAVY_SIZE } from '../../../core/memory/heavy-work';
import { TenantMemory } from '../../../core/memory/memory-budget';
import { MemoryLease } from '../../../core/memory/memory-lease';
import {
  COUNTED_AT_ONCE,
  hasManyValues,
  parseInTurns,
  sizeInTurns,
} from '../../../core/memory/parse-in-turns';
import { parsedSize, textSize } from '../../../core/memory/parsed-size';
import { Exchange } from '../../../core/outbound/exchange';
import { parseMessages } from './server-messages';

/** A message of up to this many bytes is parsed at once, without being counted. */
export const SMALL_MESSAGE = 16 * 1024;
/**
 * The server has run the request by now, so its reply waits for memory far longer than a request
 * does.
 */
const LONGEST_WAIT = MINUTE;
/** A stream may send this many messages that nobody asked for before it is slowed down. */
export const NOTIFICATIONS_PER_TURN = 64;
const NOTIFICATIONS_PER_SECOND = 5000;

/** Returns a promise only if it has to wait. */
type IntakeStep = () => Promise<void> | undefined | void;

/**
 * Takes one response's large messages in within the tenant's share of memory, and in turn with
 * other heavy work. The response is paused during each wait, and its messages stay in order.
 */
export class MessageIntake {
  private lease: MemoryLease | undefined;
  private readonly steps: IntakeStep[] = [];
  private isWaiting = false;
  private isClosed = false;

  constructor(
    private readonly memory: TenantMemory,
    private readonly response: Pick<Exchange, 'pause' | 'resume'>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** This many bytes of the next message have arrived. */
  grow(bytes: number): void {
    this.after(() => this.reserve(textSize(bytes), true));
  }

  /** Parses this text once there is room for it, and passes its value to `deliver`. */
  take(text: string, deliver: (parsed: unknown) => void): void {
    let size = 0;
    let parsed: unknown;
    const isWanted = () => !this.isClosed;
    if (text.length > SMALL_MESSAGE) {
      this.after(() => this.memory.turn(textSize(text.length)));
      this.after(() => {
        if (text.length <= COUNTED_AT_ONCE) return void (size = parsedSize(text));
        return sizeInTurns(text, this.memory, isWanted).then((counted) => void (size = counted));
      });
      this.after(() => this.reserve(size));
      this.after(() => this.memory.turn(size));
    }
    this.after(() => {
      if (!hasManyValues(text, size)) return void (parsed = parseMessages(text));
      return parseInTurns(text, this.memory, isWanted).then(
        (value) => void (parsed = value),
        (error: unknown) => {
          if (error instanceof RangeError) throw resultTooDeep();
        },
      );
    });
    this.after(() => {
      this.releaseSoon();
      deliver(parsed);
    });
  }

  /** Holds the response back after it has brought this many notifications. */
  slowDown(notifications: number): void {
    this.after(() =>
      sleep((notifications / NOTIFICATIONS_PER_SECOND) * SECOND, undefined, { ref: false }),
    );
    this.after(() => this.memory.turn(HEAVY_SIZE));
  }

  /** Runs a step once those before it are done, which is at once unless one of them waits. */
  after(step: IntakeStep): void {
    if (this.isClosed) return;
    this.steps.push(step);
    if (!this.isWaiting && this.steps.length === 1) this.runSteps();
  }

  close(): void {
    this.isClosed = true;
    this.steps.length = 0;
    this.releaseSoon();
  }

  private runSteps(): void {
    for (let step; (step = this.steps.shift());) {
      const waiting = step();
      if (!waiting) continue;
      this.isWaiting = true;
      this.response.pause();
      waiting
        .then(() => {
          this.isWaiting = false;
          this.runSteps();
          if (!this.isWaiting) this.response.resume();
        })
        .catch(this.onFailure);
      return;
    }
  }

  private reserve(size: number, isHalfRead = false): Promise<void> | undefined {
    return (this.lease ??= this.memory.lease())
      .reserve(size, LONGEST_WAIT, isHalfRead)
      ?.catch((error: unknown) => {
        // Not `limit_exceeded`, which would invite the caller to run the request a second time.
        throw new McpCatalogError(
          'response_too_large',
          `The server's reply could not be taken in. ${messageOf(error)}`,
        );
      });
  }

  /**
   * Releases the memory in the next turn of the event loop. By then whoever writes the message out
   * has counted it itself.
   */
  private releaseSoon(): void {
    const { lease } = this;
    this.lease = undefined;
    if (lease) setImmediate(() => lease.release());
  }
}
