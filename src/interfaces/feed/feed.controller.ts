import type { McpCaller } from '../../core/common/caller';
import { QueryString } from '../../core/http/parameters';
import { McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpFeedPage } from './feed-item';
import type { FeedQuery } from './feed-query.dto';
import { McpFeedService } from './mcp-feed.service';

@McpController('', 'Activity')
export class FeedController {
  constructor(private readonly feed: McpFeedService) {}

  /** Read audit entries, approvals and finished calls from a cursor, oldest first. */
  @Route('GET', 'feed', 'admin')
  readFeed(@Caller() caller: McpCaller, @QueryString() query: FeedQuery): Promise<McpFeedPage> {
    return this.feed.read(caller, query);
  }
}
