import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ApprovalReaders } from '../../calls/approvals/approval-readers';
import { Approval } from '../../calls/approvals/approval.entity';
import { CallLogModule } from '../../calls/log/call-log.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { HttpModule } from '../../core/http/http.module';
import { FeedBacklog } from './feed-backlog.entity';
import { FeedEntry } from './feed-entry.entity';
import { FeedHorizon } from './feed-horizon.entity';
import { FeedLoader } from './feed-loader';
import { FeedMark } from './feed-mark.entity';
import { FeedOrderRepository } from './feed-order.repository';
import { FeedRecordsRepository } from './feed-records.repository';
import { FeedController } from './feed.controller';
import { FeedRepository } from './feed.repository';
import { McpFeedService } from './mcp-feed.service';

/** Audit entries, approvals and finished calls, in one order that a reader can resume. */
@Module({
  imports: [
    TypeOrmModule.forFeature(
      [FeedBacklog, FeedEntry, FeedHorizon, FeedMark, Approval],
      DATA_SOURCE,
    ),
    DatabaseModule,
    CallLogModule,
  ],
  providers: [
    ApprovalReaders,
    FeedLoader,
    FeedOrderRepository,
    FeedRecordsRepository,
    FeedRepository,
    McpFeedService,
  ],
  exports: [FeedLoader, FeedOrderRepository, FeedRepository, McpFeedService],
})
export class FeedModule {}

@Module({ imports: [HttpModule, FeedModule], controllers: [FeedController] })
export class FeedRoutesModule {}
