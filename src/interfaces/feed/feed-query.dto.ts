import { IsCount, IsText, Omittable } from '../../core/common/validation';

export class FeedQuery {
  /** The `nextCursor` of the page before. Without it, the feed starts at the oldest item that is kept. */
  @Omittable()
  @IsText(64)
  after?: string;

  /** 1 to 1,000. Default 100. */
  @Omittable()
  @IsCount(1000)
  limit?: number;
}
