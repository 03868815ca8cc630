import { scaleLinear, scaleTime } from 'd3-scale';

export interface Series {
  label: string;
  color: 'main' | 'second' | 'error';
  /** One for each interval. Null leaves a gap. */
  values: (number | null)[];
}

export interface ChartData {
  /** Bars are drawn over one another, so each series must be a part of the one before. */
  kind: 'bars' | 'lines';
  start: number;
  interval: number;
  series: Series[];
  formatTick: (value: number) => string;
}

const HEIGHT = 176;
const MARGIN = { top: 6, bottom: 22, left: 46 };
const PIXELS_PER_TIME_TICK = 100;

const day = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'short', hourCycle: 'h23' });
const isMidnight = (time: Date) => time.getHours() === 0 && time.getMinutes() === 0;

export function scalesOf({ start, interval, series }: ChartData, width: number) {
  const points = series[0]?.values.length ?? 0;
  const highest = Math.max(1, ...series.flatMap(({ values }) => values.map(Number)));
  const x = scaleTime([start, start + points * interval], [MARGIN.left, width]);
  const y = scaleLinear([0, highest], [HEIGHT - MARGIN.bottom, MARGIN.top]).nice(4);
  const left = (index: number) => x(start + index * interval);
  return { x, y, points, left, step: left(1) - left(0) };
}

type Scales = ReturnType<typeof scalesOf>;

export function Plot({
  data,
  scales,
  cursor,
}: {
  data: ChartData;
  scales: Scales;
  cursor?: number;
}) {
  const { x, y, left, step } = scales;
  const [, width = 0] = x.range();
  const Marks = data.kind === 'bars' ? Bars : Line;
  return (
    <svg height={HEIGHT} aria-hidden="true">
      {y
        .ticks(4)
        .filter((tick) => data.kind === 'lines' || Number.isInteger(tick))
        .map((tick) => (
          <g key={tick} transform={`translate(0 ${y(tick)})`}>
            <line x1={MARGIN.left} x2={width} />
            <text x={MARGIN.left - 8} dy="0.32em" text-anchor="end">
              {data.formatTick(tick)}
            </text>
          </g>
        ))}
      {x.ticks(Math.max(3, width / PIXELS_PER_TIME_TICK)).map((tick) => (
        <text key={+tick} x={x(tick)} y={HEIGHT - 4} text-anchor="middle">
          {(isMidnight(tick) ? day : clock).format(tick)}
        </text>
      ))}
      {cursor !== undefined && <rect class="cursor" x={left(cursor)} width={step} height={y(0)} />}
      {data.series.map(({ label, color, values }) => (
        <g key={label} class={`series-${color}`}>
          <Marks values={values} scales={scales} />
        </g>
      ))}
    </svg>
  );
}

type MarksProps = Pick<Series, 'values'> & { scales: Scales };

function Bars({ values, scales: { y, left, step } }: MarksProps) {
  const bars = values.map((value, index) => {
    if (!value) return null;
    // One error among thousands of calls still shows.
    const height = Math.max(1, y(0) - y(value));
    return (
      <rect
        key={index}
        x={left(index) + step * 0.14}
        y={y(0) - height}
        width={step * 0.72}
        height={height}
        rx={1.5}
      />
    );
  });
  return <>{bars}</>;
}

function Line({ values, scales: { y, left, step } }: MarksProps) {
  const steps = values.map((value, index) => {
    if (value === null) return '';
    const point = `${left(index) + step / 2} ${y(value)}`;
    if (typeof values[index - 1] === 'number') return `L${point}`;
    // A lone point is drawn as a dash, since a dot as thin as the line is hard to find.
    return typeof values[index + 1] === 'number' ? `M${point}` : `M${point}m-3 0h6`;
  });
  return <path d={steps.join('')} />;
}
