import { Injectable } from '@nestjs/common';
import { SECOND } from '../../core/common/duration';
import { messageOf } from '../../core/common/errors';
import { FeedLoader, fitting } from '../feed/feed-loader';
import { type FeedReference, FeedRepository } from '../feed/feed.repository';
import { type Delivery, OUTAGE_FAILURES, consequencesOf, isRefusal, pauseAfter } from './back-off';
import { type Claim, DeliveryRepository, type DueRetry } from './delivery.repository';
import { isWanted } from './event-types';
import { WebhookSender } from './webhook-sender';
import { type WebhookTarget, WebhookTargets } from './webhook-targets';

const MAX_EVENTS = 500;
const MAX_BYTES = 2 ** 20;
const REQUESTS_AT_ONCE = 32;
/** No request starts later in a round, so that the last one's deadline falls within the lease. */
const STARTING_TIME = 5 * SECOND;
/** With this many failed events, a webhook takes no new ones. They wait in the feed. */
const MAX_RETRIES = 10_000;

type DueEvent = FeedReference & { retry?: DueRetry };

/** Delivers some of a claimed webhook's events, and stores how far it got. */
@Injectable()
export class DeliveryRound {
  constructor(
    private readonly repository: DeliveryRepository,
    private readonly feed: FeedRepository,
    private readonly loader: FeedLoader,
    private readonly targets: WebhookTargets,
    private readonly sender: WebhookSender,
  ) {}

  /** Returns whether there is more to do at once. No request starts after `stopping` aborts. */
  async run(claim: Claim, stopping: AbortSignal): Promise<boolean> {
    const lastStart = performance.now() + STARTING_TIME;
    let target: WebhookTarget;
    try {
      target = this.targets.open(claim);
    } catch (error) {
      await this.postpone(claim, messageOf(error));
      return false;
    }
    const { tenantId, events: patterns } = claim;
    const from = Number(claim.position);
    const due = await this.repository.dueRetries(claim, MAX_EVENTS / 2);
    const again = await this.feed.at(
      tenantId,
      due.map(({ position }) => position),
    );
    const next =
      claim.retries < MAX_RETRIES ? await this.feed.after(tenantId, from, MAX_EVENTS) : [];
    const { horizon } = await this.feed.bounds(tenantId);

    const retries = new Map(due.map((retry) => [retry.position, retry]));
    const wanted = [...again, ...next]
      .filter(({ type }) => isWanted(patterns, type))
      .map((reference): DueEvent => ({ ...reference, retry: retries.get(reference.position) }));
    const mayStart = () => !stopping.aborted && performance.now() < lastStart;
    const events = untilRepeatedRecord(fitting(wanted, MAX_BYTES));
    const deliveries = await this.send(target, events, claim.failures > 0, mayStart);

    const firstUnsent = wanted.slice(deliveries.length).find(({ retry }) => !retry);
    const reached = firstUnsent ? firstUnsent.position - 1 : (next.at(-1)?.position ?? from);
    const obsolete = due.filter((retry) => !wanted.some((event) => event.retry === retry));
    const result = consequencesOf(deliveries, claim.failures);
    const isBlocked = claim.retries >= MAX_RETRIES && due.length === 0;
    await this.repository.finish(claim, {
      ...result,
      pause: isBlocked ? pauseAfter(Infinity) : result.pause,
      position: Math.max(reached, horizon),
      settled: [...result.settled, ...obsolete.map(({ position }) => position)],
      givenUp: result.givenUp + due.length - again.length,
      wasOvertaken: from < horizon,
    });
    return result.pause === 0 && (deliveries.length < wanted.length || next.length === MAX_EVENTS);
  }

  /** Sends the events in order, several at a time. It may stop early, and returns a delivery for each that it started. */
  private async send(
    target: WebhookTarget,
    events: DueEvent[],
    isFailing: boolean,
    mayStart: () => boolean,
  ): Promise<Delivery[]> {
    const items = await this.loader.load(events);
    const deliveries: Delivery[] = [];
    let [started, faults, mustWait] = [0, 0, false];
    const work = async () => {
      while (started < events.length && faults < OUTAGE_FAILURES && !mustWait && mayStart()) {
        const index = started++;
        const { position, retry } = events[index]!;
        const attempt = await this.sender.send(target, items[index]!);
        deliveries[index] = { position, retry, attempt };
        if (!attempt.error) faults = 0;
        else if (!isRefusal(attempt)) faults++;
        mustWait ||= attempt.retryAfter !== undefined;
      }
    };
    await Promise.all(Array.from({ length: isFailing ? OUTAGE_FAILURES : REQUESTS_AT_ONCE }, work));
    return deliveries;
  }

  private postpone(claim: Claim, error: string): Promise<void> {
    const failures = claim.failures + 1;
    return this.repository.finish(claim, {
      ...consequencesOf([], failures),
      position: Number(claim.position),
      pause: pauseAfter(failures),
      error,
      wasOvertaken: false,
    });
  }
}

/** The events before the first that repeats a record. Two about one approval, if sent together, could arrive out of order. */
function untilRepeatedRecord(events: DueEvent[]): DueEvent[] {
  const seen = new Set<string>();
  const repeat = events.findIndex(({ recordId }) => seen.size === seen.add(recordId).size);
  return repeat === -1 ? events : events.slice(0, repeat);
}
