import { Injectable } from '@nestjs/common';
import { CallLog } from '../../calls/log/call-log';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { requireRole } from '../../core/tenancy/roles';
import { badCursor, cursorOf, positionOf } from './feed-cursor';
import type { McpFeedPage } from './feed-item';
import { FeedLoader, fitting } from './feed-loader';
import { FeedOrderRepository } from './feed-order.repository';
import { FeedQuery } from './feed-query.dto';
import { FeedRepository } from './feed.repository';

export const DEFAULT_PAGE_SIZE = 100;
const MAX_PAGE_BYTES = 4 * 2 ** 20;

/** Reads audit entries, approvals and finished calls in one order, from a cursor that can be stored. */
@Injectable()
export class McpFeedService {
  constructor(
    private readonly log: CallLog,
    private readonly order: FeedOrderRepository,
    private readonly repository: FeedRepository,
    private readonly loader: FeedLoader,
  ) {}

  /** The next page of the caller's tenant. Throws `cursor_expired` if retention has deleted items after the cursor. */
  async read(caller: McpCaller, query: FeedQuery = {}): Promise<McpFeedPage> {
    requireRole(caller, 'admin');
    return this.page(caller.tenantId, query);
  }

  /** The same across all tenants, with cursors of its own. It is for the host's code, and has no route. */
  readAll(query: FeedQuery = {}): Promise<McpFeedPage> {
    return this.page(undefined, query);
  }

  private async page(tenantId: string | undefined, query: FeedQuery): Promise<McpFeedPage> {
    const { after, limit = DEFAULT_PAGE_SIZE } = parseDto(FeedQuery, query);
    const position = after ? positionOf(tenantId, after) : undefined;
    // Flushed first, so that a call which has just returned is in the feed.
    await this.log.flush();
    await this.order.catchUp();
    const found = await this.repository.after(tenantId, position ?? 0, limit);
    // Read after the items, so that it shows whatever retention had deleted by then.
    const { horizon, end } = await this.repository.bounds(tenantId);
    if (position !== undefined && position > end) throw badCursor();
    if (position !== undefined && position < horizon) {
      throw new McpCatalogError(
        'cursor_expired',
        'Items after this cursor have been deleted, since they were older than callRetention. Read without a cursor to go on from the oldest that is kept.',
      );
    }
    const references = fitting(found, MAX_PAGE_BYTES);
    return {
      items: await this.loader.load(references),
      nextCursor: cursorOf(tenantId, references.at(-1)?.position ?? position ?? horizon),
    };
  }
}
