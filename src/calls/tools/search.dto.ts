import { IsCount, IsText, Omittable } from '../../core/common/validation';

export const DEFAULT_RESULTS = 20;
const MAX_RESULTS = 100;
const MAX_QUERY_LENGTH = 500;

export class SearchQuery {
  /** Words to search for. With it, the tools come best match first. */
  @Omittable()
  @IsText(MAX_QUERY_LENGTH)
  q?: string;

  /** The most results of a search. Default 20. */
  @Omittable()
  @IsCount(MAX_RESULTS)
  limit?: number;
}
