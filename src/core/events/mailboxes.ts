import { Injectable, Logger } from '@nestjs/common';
import { Batcher } from '../common/batcher';
import { messageOf } from '../common/errors';
import { contentHash } from '../common/json/json';
import { seal, unseal } from '../encryption/sealing';
import { type Change, ChangeFeed } from './change-feed';
import { EventBus } from './event-bus';

declare module './event-bus' {
  interface EventMap {
    'mail.sent': { address: string; sealed: string };
  }
}

/**
 * Carries messages, in order, to whichever replica listens under a given secret. They are encrypted
 * with a key derived from that secret, so the database sees only ciphertext. A message to this
 * replica bypasses the database.
 */
@Injectable()
export class Mailboxes {
  private readonly logger = new Logger('McpMail');
  private readonly boxes = new Map<string, { key: Buffer; receive(message: never): void }>();
  private readonly outbox: Batcher<Change>;

  constructor(feed: ChangeFeed, events: EventBus) {
    this.outbox = new Batcher((changes) => feed.broadcast(...changes));
    events.on('mail.sent', ({ address, sealed }) => {
      const box = this.boxes.get(address);
      box?.receive(unseal(box.key, sealed));
    });
  }

  /** Returns the function that stops listening. */
  listen(secret: string, receive: (message: never) => void): () => void {
    const { address, key } = derive(secret);
    this.boxes.set(address, { key, receive });
    return () => this.boxes.delete(address);
  }

  /** Rejects if the message could not be handed to the other replicas. */
  async send(secret: string, message: object): Promise<void> {
    const { address, key } = derive(secret);
    const box = this.boxes.get(address);
    if (box) box.receive(message as never);
    else await this.outbox.add(['mail.sent', { address, sealed: seal(key, message) }]);
  }

  /** Like `send`, but a failure is logged and not thrown. */
  post(secret: string, message: object): void {
    this.send(secret, message).catch((error) =>
      this.logger.warn(`A message to a replica was lost: ${messageOf(error)}`),
    );
  }
}

function derive(secret: string) {
  const key = Buffer.from(contentHash(['key', secret]), 'base64url');
  return { key, address: contentHash(['address', secret]) };
}
