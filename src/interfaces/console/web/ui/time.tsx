import { useEffect, useState } from 'preact/hooks';

const REDRAW_INTERVAL = 30_000;
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

const relative = new Intl.RelativeTimeFormat('en');
const full = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'long' });
const short = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
});

export function Timestamp({ at, text }: { at: string; text?: string }) {
  return (
    <time dateTime={at} title={full.format(new Date(at))}>
      {text ?? short.format(new Date(at))}
    </time>
  );
}

export function RelativeTime({ at }: { at: string }) {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => redraw(Date.now()), REDRAW_INTERVAL);
    return () => clearInterval(timer);
  }, []);
  const offset = Date.parse(at) - Date.now();
  const unit = UNITS.find(([, length]) => Math.abs(offset) >= length);
  const text = unit ? relative.format(Math.round(offset / unit[1]), unit[0]) : 'just now';
  return <Timestamp at={at} text={text} />;
}
