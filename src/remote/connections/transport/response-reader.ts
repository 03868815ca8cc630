import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject } from '../../../core/common/json/json';
import type { Exchange } from '../../../core/outbound/exchange';
import { tooLarge } from '../../../core/outbound/http-errors';
import type { Endpoint } from './endpoint';
import { EventStreamReader, type ResumePoint } from './event-stream-reader';
import { MessageIntake, NOTIFICATIONS_PER_TURN, SMALL_MESSAGE } from './message-intake';
import { invalidReply } from './refusal';
import { isTooDeepToRelay, messagesIn, parseMessages } from './server-messages';

/** A batch is handled without yielding to the event loop, so its length is limited. */
const MAX_BATCH = 1000;

/** Comments and unknown events count towards a flood by their size, at this many bytes each. */
const BYTES_OF_A_NOTIFICATION = 256;

const UTF8 = new TextDecoder();

export interface MessageListener extends ResumePoint {
  onMessage(message: JsonObject, bytes: number): void;
  /** The event with which a legacy SSE server says where to post. */
  onEndpoint?(location: string): void;
}

/** Whoever made the request that is being answered. */
export interface ResponseOwner {
  /** The response is over, or must not be read any further. */
  close(error?: unknown): void;
  /** The whole body, or the first event of a stream, is not JSON-RPC. */
  onOtherText(text: string, isEvent: boolean): void;
}

export function textOf(chunks: Buffer[]): string {
  return UTF8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks));
}

/** Turns the body of a successful response, JSON or an event stream, into JSON-RPC messages. */
export class ResponseReader {
  private readonly events: EventStreamReader | undefined;
  private chunks: Buffer[] = [];
  private bytes = 0;
  /** Made only for a response that is large, or that floods us. */
  private intake: MessageIntake | undefined;
  private notifications = 0;
  private isStopped = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly exchange: Exchange,
    private readonly listener: MessageListener,
    private readonly owner: ResponseOwner,
    isStream: boolean,
  ) {
    if (isStream) this.events = new EventStreamReader(listener, (event) => this.onEvent(event));
  }

  write(chunk: Buffer): void {
    if (this.events) this.readEvents(this.events, chunk);
    else {
      this.chunks.push(chunk);
      this.bytes += chunk.length;
    }
    if (!this.isStopped && this.bytes > SMALL_MESSAGE) this.openIntake().grow(this.bytes);
  }

  end(): void {
    this.events?.end();
    if (this.events) return this.closeInOrder();
    const body = textOf(this.chunks);
    this.chunks = [];
    this.admit(body, (parsed) => {
      if (this.deliver(parsed, this.bytes)) this.owner.close();
      else this.owner.onOtherText(body, false);
    });
  }

  fail(error: Error): void {
    if (this.events) this.closeInOrder(error);
    else this.owner.close(error);
  }

  stop(): void {
    this.isStopped = true;
    this.intake?.close();
  }

  private readEvents(events: EventStreamReader, chunk: Buffer): void {
    if (isComment(chunk) && this.bytes === 0) {
      // Keep-alive comments are no part of any message, and must not add up to the cap.
      this.exchange.nextMessage();
      this.notifications += chunk.length / BYTES_OF_A_NOTIFICATION;
    } else this.bytes += chunk.length;
    events.write(chunk);
    if (events.isFlooded)
      return this.owner.close(invalidReply('its event stream is full of noise'));
    if (this.isStopped || this.notifications < NOTIFICATIONS_PER_TURN) return;
    this.openIntake().slowDown(this.notifications);
    this.notifications = 0;
  }

  private onEvent({ event = 'message', data }: EventSourceMessage): void {
    if (this.isStopped) return;
    this.bytes = 0;
    this.exchange.nextMessage();
    const bytes = Buffer.byteLength(data);
    if (bytes > this.endpoint.maxBytes) this.owner.close(tooLarge(this.endpoint.maxBytes));
    else if (event === 'endpoint') this.listener.onEndpoint?.(data);
    else if (event !== 'message' || bytes === 0)
      this.notifications += 1 + bytes / BYTES_OF_A_NOTIFICATION;
    else this.admit(data, (parsed) => this.deliver(parsed, bytes) || this.onNoise(data));
  }

  private onNoise(text: string): void {
    const isFirst = this.notifications === 0 && this.listener.lastEventId === undefined;
    if (isFirst) this.owner.onOtherText(text, true);
    this.events?.countNoise();
  }

  /** Runs `deliver` at once for a small message, and for a large one when there is room for it. */
  private admit(text: string, deliver: (parsed: unknown) => unknown): void {
    if (this.intake || text.length > SMALL_MESSAGE) this.openIntake().take(text, deliver);
    else deliver(parseMessages(text));
  }

  private openIntake(): MessageIntake {
    return (this.intake ??= new MessageIntake(this.endpoint.memory, this.exchange, (error) =>
      this.owner.close(error),
    ));
  }

  /** Messages that still wait in the intake are delivered first. */
  private closeInOrder(error?: unknown): void {
    if (this.intake) this.intake.after(() => this.owner.close(error));
    else this.owner.close(error);
  }

  /** False if the text holds no JSON-RPC message. */
  private deliver(parsed: unknown, bytes: number): boolean {
    const messages = messagesIn(parsed);
    if (messages.length <= MAX_BATCH) for (const message of messages) this.pass(message, bytes);
    else this.owner.close(invalidReply(`it is a batch of more than ${MAX_BATCH} messages`));
    return messages.length > 0;
  }

  private pass(message: JsonObject, bytes: number): void {
    if ('method' in message) this.notifications++;
    if (isTooDeepToRelay(message)) return;
    try {
      this.listener.onMessage(message, bytes);
    } catch {
      // The SDK overflows the stack on a deeply nested message. That is dropped like other noise,
      // since nothing above a decompressor's events would keep it from ending the process.
    }
  }
}

function isComment(chunk: Buffer): boolean {
  return chunk[0] === 0x3a && chunk.at(-1) === 0x0a && !/^[^:\r\n]/m.test(chunk.toString('latin1'));
}
