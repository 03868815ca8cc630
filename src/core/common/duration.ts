import ms from 'ms';

/** Milliseconds, a phrase such as `"5m"`, or a time span such as `"00:05:00"` or `"1.12:00:00"`. */
export type Duration = number | string;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const TIME_SPAN = /^(-)?(?:(\d+)\.)?(\d{1,2}):([0-5]\d):([0-5]\d(?:\.\d+)?)$/;

/** Milliseconds, or NaN for anything that is not a duration. */
export function parseDuration(duration: unknown): number {
  if (typeof duration === 'number') return duration;
  const text = typeof duration === 'string' ? duration.trim() : '';
  if (text === '') return NaN;

  const span = TIME_SPAN.exec(text);
  if (!span) return ms(text as ms.StringValue) ?? NaN;
  const [, minus, days = 0, hours, minutes, seconds] = span;
  const total =
    Number(days) * DAY + Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
  return Math.round(minus ? -total : total);
}

/** Node fires a timer at once if its delay is over 24.8 days, so longer waits end there. */
export function timerDelay(milliseconds: number): number {
  return Math.min(Math.ceil(milliseconds), 2 ** 31 - 1);
}
