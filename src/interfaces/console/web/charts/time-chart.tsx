import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type ChartData, Plot, scalesOf } from './plot';

const KEY_STEPS: Partial<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

const span = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});

interface ChartProps extends ChartData {
  title: string;
  format: (value: number) => string;
}

function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}

/** A chart whose values are read by pointer, by touch, or with the arrow keys. */
export function TimeChart({ title, format, ...data }: ChartProps) {
  const [ref, width] = useWidth();
  const [cursor, setCursor] = useState<number>();
  const scales = scalesOf(data, width);
  const { left, step, points } = scales;
  const moveTo = (index: number) => setCursor(Math.max(0, Math.min(points - 1, index)));
  const point = (event: PointerEvent) => moveTo(Math.floor((event.offsetX - left(0)) / step));
  const hide = () => setCursor(undefined);

  const tooltip = (index: number) => {
    const from = data.start + index * data.interval;
    const place =
      index < points / 2
        ? { left: `${left(index + 1) + 8}px` }
        : { right: `${width - left(index) + 8}px` };
    return (
      <div class="tooltip" style={place}>
        <p class="muted">{span.formatRange(from, from + data.interval)}</p>
        {data.series.map(({ label, color, values: { [index]: value } }) => (
          <p key={label} class="row between">
            <span class={`swatch series-${color}`}>{label}</span>
            <strong>{typeof value === 'number' ? format(value) : '–'}</strong>
          </p>
        ))}
      </div>
    );
  };
  return (
    <section class="card card-body stack">
      <header class="row between">
        <h2>{title}</h2>
        <p class="row legend">
          {data.series.map(({ label, color }) => (
            <span key={label} class={`swatch series-${color}`}>
              {label}
            </span>
          ))}
        </p>
      </header>
      <div
        ref={ref}
        class="chart"
        role="group"
        aria-label={`${title} over time. The left and right arrow keys read its values.`}
        tabIndex={0}
        onPointerMove={point}
        onPointerDown={point}
        onPointerLeave={(event) => event.pointerType === 'mouse' && hide()}
        onBlur={hide}
        onKeyDown={({ key }) => KEY_STEPS[key] && moveTo((cursor ?? points) + KEY_STEPS[key])}
      >
        {width > 0 && <Plot data={data} scales={scales} cursor={cursor} />}
        <div aria-live="polite">{cursor !== undefined && tooltip(cursor)}</div>
      </div>
    </section>
  );
}
