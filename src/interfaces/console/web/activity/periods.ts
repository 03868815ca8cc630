const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const PERIODS = [
  { id: '1h', label: 'Last hour', length: HOUR, interval: MINUTE },
  { id: '24h', label: 'Last 24 hours', length: DAY, interval: 30 * MINUTE },
  { id: '7d', label: 'Last 7 days', length: 7 * DAY, interval: 3 * HOUR },
  { id: '30d', label: 'Last 30 days', length: 30 * DAY, interval: DAY },
  { id: '90d', label: 'Last 90 days', length: 90 * DAY, interval: DAY },
];

export const PERIOD_OPTIONS = Object.fromEntries(PERIODS.map(({ id, label }) => [id, label]));

/** The filters that say which period a view has: one that moves with the clock, or fixed ends. */
export type Period = Partial<Record<'period' | 'from' | 'to', string>>;

export const isFixed = ({ from, to }: Period) => from !== undefined || to !== undefined;

/** A moving period ends with the interval we are in, its edges on the user's own hours and days. */
export function rangeOf(chosen: Period): { from?: string; to?: string; interval?: number } {
  if (isFixed(chosen)) return { from: chosen.from, to: chosen.to };
  const period = PERIODS.find(({ id }) => id === chosen.period);
  if (!period) return {};
  const { length, interval } = period;
  const zone = new Date().getTimezoneOffset() * MINUTE;
  const end = (Math.floor((Date.now() - zone) / interval) + 1) * interval + zone;
  return { from: new Date(end - length).toISOString(), to: new Date(end).toISOString(), interval };
}

export const endOfThisMinute = () =>
  new Date((Math.floor(Date.now() / MINUTE) + 1) * MINUTE).toISOString();

/** An instant as a `datetime-local` field holds it. */
export function localTimeOf(instant = ''): string {
  const time = new Date(instant);
  if (Number.isNaN(time.getTime())) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
}
