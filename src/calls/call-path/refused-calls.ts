import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import { MINUTE } from '../../core/common/duration';
import { hasCode } from '../../core/common/errors';
import { CallLog } from '../log/call-log';
import { CallRecorder, REFUSALS, type RecordedCall } from './call-recorder';

/** Rows for refused calls in a minute, on one replica. An agent in a loop would otherwise flood the log. */
const MAX_PER_USER = 60;
const MAX_PER_TENANT = 600;

/** Records the calls that end before they have a row. */
@Injectable()
export class RefusedCalls {
  private readonly counts = new LRUCache<string, { count: number }>({ max: 20_000, ttl: MINUTE });

  constructor(private readonly log: CallLog) {}

  /** Every denial gets a row. So does a call that could not be made as it was asked for, within a bound. */
  record(call: RecordedCall, error: unknown): void {
    const isDenial = hasCode(error, 'call_denied', 'approval_rejected');
    if (!isDenial && !hasCode(error, 'authorization_required', ...REFUSALS)) return;
    const { tenantId, userId } = call.request.caller;
    const [ofUser, ofTenant] = [this.countOf(`${tenantId}\0${userId}`), this.countOf(tenantId)];
    if (!isDenial && (ofUser.count >= MAX_PER_USER || ofTenant.count >= MAX_PER_TENANT)) return;

    const recorder = new CallRecorder(this.log, call);
    if (!isDenial) for (const counted of [ofUser, ofTenant]) counted.count++;
    if (!isDenial && (ofUser.count === MAX_PER_USER || ofTenant.count === MAX_PER_TENANT)) {
      recorder.warn('More calls may have been refused in this minute than are recorded.');
    }
    recorder.fail(error);
  }

  private countOf(key: string): { count: number } {
    return entryOf(this.counts, key, () => ({ count: 0 }));
  }
}
