import {
  Injectable,
  Logger,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import { Batcher } from '../../core/common/batcher';
import { SECOND } from '../../core/common/duration';
import { hasCode, messageOf } from '../../core/common/errors';
import { within } from '../../core/common/waiting';
import { EventBus } from '../../core/events/event-bus';
import { Settings } from '../../core/options/settings';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import { FeedOrderRepository } from '../feed/feed-order.repository';
import { DeliveryRound } from './delivery-round';
import { DeliveryRepository } from './delivery.repository';
import { WebhookSender } from './webhook-sender';

declare module '../../core/events/event-bus' {
  interface EventMap {
    'webhooks.changed': { tenantId: string };
  }
}

const POLL_INTERVAL = 500;
const MAX_ROUNDS_AT_ONCE = 500;
/** Rounds begin a few at a time, so that their queries leave connections for calls. */
const CLAIMS_AT_ONCE = 8;
const SHUTDOWN_GRACE = SECOND;

/** Finds webhooks that have events, and runs a round for each. No round waits for another. */
@Injectable()
export class WebhookDispatcher implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger('McpWebhooks');
  private readonly polls = new Batcher<void>(() => this.startRounds().catch(this.report), Infinity);
  private readonly rounds = new Set<Promise<void>>();
  private readonly stopping = new AbortController();
  /** False once the database has had no enabled webhook. Nothing is then queried until there is news of one. */
  private mayHaveWebhooks = true;
  private newsCount = 0;

  constructor(
    private readonly repository: DeliveryRepository,
    private readonly order: FeedOrderRepository,
    private readonly round: DeliveryRound,
    private readonly sender: WebhookSender,
    private readonly events: EventBus,
    private readonly tasks: PeriodicTasks,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.settings.enabled) return;
    const wake = () => {
      this.mayHaveWebhooks = true;
      this.newsCount++;
    };
    this.events.on('webhooks.changed', wake);
    this.events.on('cache.reset', wake);
    this.tasks.start({ name: 'webhooks', interval: POLL_INTERVAL, run: () => this.polls.add() });
  }

  /** Rounds store how far they got and end their leases, so that another replica goes on at once. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    const ended = this.polls.drain().then(() => Promise.all(this.rounds));
    await within(SHUTDOWN_GRACE, ended, () => this.sender.abortAll());
    await within(SHUTDOWN_GRACE, ended, () => {});
  }

  private async startRounds(): Promise<void> {
    const { signal } = this.stopping;
    if (signal.aborted || !this.mayHaveWebhooks) return;
    const { newsCount } = this;
    if (!(await this.repository.hasWebhooks())) {
      this.mayHaveWebhooks = newsCount !== this.newsCount;
      return;
    }
    await this.order.catchUp();
    while (!signal.aborted && this.rounds.size < MAX_ROUNDS_AT_ONCE) {
      const claims = await this.repository.claim(CLAIMS_AT_ONCE);
      for (const claim of claims) {
        const round: Promise<void> = this.round
          .run(claim, signal)
          .then((hasMore) => void (hasMore && this.polls.add()), this.report)
          .finally(() => this.rounds.delete(round));
        this.rounds.add(round);
      }
      if (claims.length < CLAIMS_AT_ONCE) return;
    }
  }

  /** Whatever failed is done again once its lease has ended. */
  private readonly report = (error: unknown): void => {
    if (hasCode(error, 'unavailable') || this.stopping.signal.aborted) return;
    this.logger.error(`Webhooks could not be delivered: ${messageOf(error)}`);
  };
}
