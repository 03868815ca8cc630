import { DAY, type Duration, SECOND, parseDuration } from '../../../core/common/duration';
import { IsFlag, IsInstant, IsText, Omittable, Satisfies } from '../../../core/common/validation';

const isInterval = (milliseconds: number) =>
  Number.isInteger(milliseconds) && milliseconds >= SECOND && milliseconds <= 366 * DAY;

export class UsageQuery {
  /** Default 24 hours before `to`. */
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
  )
  interval?: Duration;

  @Omittable() @IsText(256) server?: string;
  @Omittable() @IsText(256) tool?: string;
  @Omittable() @IsText(256) userId?: string;

  /** Adds `tools` to the answer. Default false. */
  @Omittable() @IsFlag() byTool?: boolean;
}
