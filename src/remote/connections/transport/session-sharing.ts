import type { JsonObject } from '../../../core/common/json/json';
import type { RequestId } from '../../../core/common/mcp-types';

/** What a transport must do differently in a session that other replicas may be in too. */
export interface SessionSharing {
  /** Whether another replica is known to be in the session. */
  readonly hasPeers: boolean;
  /** Turns the number of one of our requests into an id that no other replica uses. */
  requestId(own: number): RequestId;
  /** Takes a message from the GET stream, which may be about another replica's call. */
  onStreamMessage(message: JsonObject, bytes: number): void;
  /** The GET stream is open again, and messages may have been missed. */
  onStreamGap(): void;
  /** We have let go of the GET stream, so another replica can have it. */
  onStreamClosed(): void;
  onCookiesChanged(): void;
  /** Takes the session out of use on every replica. */
  end(): void;
  /** Resolves to true if no replica will use the session again. It never rejects. */
  leave(): Promise<boolean>;
}
