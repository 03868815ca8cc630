import { DAY, HOUR, MINUTE, SECOND } from '../../core/common/duration';
import type { DueRetry, RoundResult } from './delivery.repository';
import type { Attempt } from './webhook-sender';

const GIVE_UP_AFTER = 3 * DAY;
/**
 * After an outage, every event is tried for at least this long. Otherwise those that have waited
 * through it would be given up at their first failure, just as the receiver is busy catching up.
 */
const GRACE_AFTER_OUTAGE = DAY;
/** This many failures in a round, without a success, show that the receiver is down. */
export const OUTAGE_FAILURES = 8;
/** Fewer failed rounds than this may have been a few bad events, and no outage. */
const OUTAGE_ROUNDS = 3;

/** One event that was sent in a round. */
export interface Delivery {
  position: number;
  attempt: Attempt;
  /** Set if it had failed before. */
  retry?: DueRetry;
}

type Consequences = Omit<RoundResult, 'position' | 'wasOvertaken'>;

/** These statuses are about one event. Any other failure may be about the receiver as a whole. */
export function isRefusal({ status }: Attempt): boolean {
  return status === 400 || status === 413 || status === 422;
}

/** Decides when each failed event is tried again, and whether the whole webhook pauses. */
export function consequencesOf(deliveries: Delivery[], earlierFailures: number): Consequences {
  const failed = deliveries.filter(({ attempt }) => attempt.error);
  const kept = failed.filter((delivery) => !isHopeless(delivery));
  const hasDelivered = failed.length < deliveries.length;
  const failures = hasDelivered ? 0 : earlierFailures + Math.min(failed.length, 1);
  const hasRecovered = hasDelivered && earlierFailures >= OUTAGE_ROUNDS;

  // An old event that fails once more says nothing about the receiver, and must not delay new ones.
  const faults = failed.filter(({ attempt }) => !isRefusal(attempt));
  const seemsDown =
    !hasDelivered && (faults.length >= OUTAGE_FAILURES || faults.some(({ retry }) => !retry));
  const asked = Math.max(0, ...faults.map(({ attempt }) => attempt.retryAfter ?? 0));
  return {
    failures,
    pause: Math.max(seemsDown ? pauseAfter(failures) : 0, Math.min(asked, HOUR)),
    hasDelivered,
    recovery: hasRecovered ? { maxAge: GIVE_UP_AFTER - GRACE_AFTER_OUTAGE } : undefined,
    error: failed.at(-1)?.attempt.error,
    settled: deliveries
      .filter((one) => one.retry && !kept.includes(one))
      .map((one) => one.position),
    failed: kept.map(({ position, retry }) => {
      const attempts = (retry?.attempts ?? 0) + 1;
      return { position, attempts, delay: withJitter(SECOND * 4 ** (attempts - 1), 6 * HOUR) };
    }),
    givenUp: failed.length - kept.length,
  };
}

export function pauseAfter(failures: number): number {
  return withJitter(SECOND * 2 ** (failures - 1), MINUTE);
}

/** Whether to give an event up. Age is not enough: the receiver must have refused it, or accepted others since it first failed. */
function isHopeless({ retry, attempt }: Delivery): boolean {
  return !!retry && retry.age > GIVE_UP_AFTER && (retry.wasPassed || isRefusal(attempt));
}

/** Shortens a delay by up to a fifth, so that events which failed together are not always retried together. */
function withJitter(time: number, longest: number): number {
  return Math.round(Math.min(time, longest) * (1 - Math.random() / 5));
}
