import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../core/audit/audit.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EncryptionModule } from '../../core/encryption/encryption.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { OutboundModule } from '../../core/outbound/outbound.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { FeedModule } from '../feed/feed.module';
import { DeliveryRound } from './delivery-round';
import { DeliveryRepository } from './delivery.repository';
import { McpWebhooksService } from './mcp-webhooks.service';
import { WebhookDispatcher } from './webhook-dispatcher';
import { WebhookRetry } from './webhook-retry.entity';
import { WebhookSender } from './webhook-sender';
import { WebhookTargets } from './webhook-targets';
import { Webhook } from './webhook.entity';
import { WebhookRepository } from './webhook.repository';
import { WebhooksController } from './webhooks.controller';

/** Posts each tenant's feed to its own addresses. */
@Module({
  imports: [
    TypeOrmModule.forFeature([Webhook, WebhookRetry], DATA_SOURCE),
    PeriodicTasksModule,
    DatabaseModule,
    EncryptionModule,
    OutboundModule,
    EventsModule,
    AuditModule,
    FeedModule,
  ],
  providers: [
    DeliveryRepository,
    DeliveryRound,
    McpWebhooksService,
    WebhookDispatcher,
    WebhookRepository,
    WebhookSender,
    WebhookTargets,
  ],
  exports: [McpWebhooksService],
})
export class WebhooksModule {}

@Module({ imports: [HttpModule, WebhooksModule], controllers: [WebhooksController] })
export class WebhooksRoutesModule {}
