import { DAY, type Duration, SECOND, parseDuration } from '../../../core/common/duration';
import { IsFlag, IsInstant, IsText, Omittable, Satisfies } from '../../../core/common/validation';

const INTERVAL = { minimum: SECOND, maximum: 366 * DAY };

const isInterval = (milliseconds: number) =>
  Number.isInteger(milliseconds) &&
  milliseconds >= INTERVAL.minimum &&
  milliseconds <= INTERVAL.maximum;

export class UsageQuery {
  /** It must be before `to`. Default 24 hours before it. */
  @Omittable()
  @IsInstant()
  from?: string;

  /** Default now. */
  @Omittable()
  @IsInstant()
  to?: string;

  /** The time that one point covers, such as `"1h"`. By default there are at most 100 points. */
  @Omittable()
  @Satisfies(
    (value) => isInterval(parseDuration(value)),
    'must be a duration from a second to a year, such as "5m" or "1h"',
    INTERVAL,
  )
  interval?: Duration;

  @Omittable() @IsText(256) server?: string;
  @Omittable() @IsText(256) tool?: string;
  @Omittable() @IsText(256) userId?: string;

  /** Adds `tools` to the answer. Default false. */
  @Omittable() @IsFlag() byTool?: boolean;
}
