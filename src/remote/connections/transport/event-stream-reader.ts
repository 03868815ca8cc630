import { StringDecoder } from 'node:string_decoder';
import { type EventSourceMessage, type EventSourceParser, createParser } from 'eventsource-parser';
import { MINUTE, SECOND } from '../../../core/common/duration';

const LONGEST_RETRY = 5 * MINUTE;
/** Each line or event that cannot be read costs an `Error`, so a flood would stall the process. */
const MAX_NOISE_PER_SECOND = 1000;
/** An id goes back in a header, so it must be able to stand in one. */
const USABLE_ID = /^[\x20-\x7e]{1,1024}$/;

/** Where a dropped stream can be picked up, and how soon. */
export interface ResumePoint {
  lastEventId: string | undefined;
  retry: number | undefined;
}

/** Server-sent events, from bytes. */
export class EventStreamReader {
  private readonly decoder = new StringDecoder();
  private readonly parser: EventSourceParser;
  /**
   * A character to pass over if it comes next. The format allows a byte order mark at the start,
   * which the parser would take for part of a field's name.
   */
  private skipped: string | undefined = '\uFEFF';
  private ended = false;
  private noise = 0;
  private noiseSince = 0;

  constructor(point: ResumePoint, onEvent: (event: EventSourceMessage) => void) {
    this.parser = createParser({
      onEvent: (event) => {
        if (event.id && !this.ended && USABLE_ID.test(event.id)) point.lastEventId = event.id;
        onEvent(event);
      },
      onRetry: (retry) => (point.retry = Math.min(retry, LONGEST_RETRY)),
      onError: () => this.countNoise(),
    });
    // The parser treats its first chunk specially, so a stream's meaning would depend on its cuts.
    this.parser.feed('\n');
  }

  get isFlooded(): boolean {
    return this.noise > MAX_NOISE_PER_SECOND;
  }

  countNoise(): void {
    if (this.isFlooded) return;
    const now = Date.now();
    if (now - this.noiseSince > SECOND) [this.noise, this.noiseSince] = [0, now];
    this.noise++;
  }

  write(chunk: Buffer): void {
    const text = this.decoder.write(chunk);
    if (text === '') return;
    const rest = text[0] === this.skipped ? text.slice(1) : text;
    // After a final CR the parser would hold its event back, to see whether an LF follows.
    this.skipped = text.endsWith('\r') ? '\n' : undefined;
    this.parser.feed(this.skipped ? `${rest}\n` : rest);
  }

  /** Some servers leave out the last blank line. That event may be cut short, so its id is not kept. */
  end(): void {
    this.ended = true;
    this.parser.feed('\n\n');
  }
}
