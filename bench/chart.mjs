// Draws the last run's ratios: `node bench/chart.mjs [FILE]`, by default to docs/performance.svg.
import { readFileSync, writeFileSync } from 'node:fs';
import { RESULTS_FILE } from './harness/results.mjs';

const [LEFT, PLOT, RIGHT, TOP, ROW] = [400, 400, 60, 68, 22];
const STYLE = `
  text { font: 12px system-ui, sans-serif; fill: #1f2328 }
  .title { font-size: 15px; font-weight: 600 }
  .note { fill: #59636e }
  .met { fill: #1f6feb } .missed { fill: #bc4c00 }
  .grid { stroke: #d1d9e0 } .goal { stroke: #1f2328; stroke-width: 2 }`;

const { machine, quick, results } = JSON.parse(readFileSync(RESULTS_FILE, 'utf8'));
const rows = results.filter(({ best, goal }) => best && goal);
const [target] = process.argv.slice(2);
if (rows.length === 0 || (quick && !target)) {
  console.error('The chart needs a run with peers and without --quick: npm run bench');
  process.exit(1);
}

const most = Math.ceil(Math.max(...rows.flatMap(({ ratio, goal }) => [ratio, goal])));
const [width, bottom] = [LEFT + PLOT + RIGHT, TOP + rows.length * ROW];
const xOf = (ratio) => Math.round(LEFT + (ratio / most) * PLOT);
const escape = (text) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const text = (x, y, attributes, words) =>
  `<text x="${x}" y="${y}" ${attributes}>${escape(words)}</text>`;
const line = (kind, x, y1, y2) => `<path class="${kind}" d="M${x} ${y1}V${y2}"/>`;

const grid = [];
for (let ratio = 0; ratio <= most; ratio += Math.ceil(most / 10)) {
  grid.push(line('grid', xOf(ratio), TOP - 4, bottom));
  grid.push(text(xOf(ratio), bottom + 16, 'class="note" text-anchor="middle"', `${ratio}x`));
}

const bars = rows.flatMap(({ work, ratio, goal, met }, index) => {
  const y = TOP + index * ROW;
  const box = `x="${LEFT}" y="${y + 2}" width="${xOf(ratio) - LEFT}" height="14"`;
  return [
    text(LEFT - 8, y + 13, 'text-anchor="end"', work),
    `<rect class="${met ? 'met' : 'missed'}" ${box}/>`,
    line('goal', xOf(goal), y, y + 18),
    text(xOf(Math.max(ratio, goal)) + 6, y + 13, '', `${ratio.toFixed(2)}x`),
  ];
});

const title = 'How many times better than the best peer in the same run';
const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${bottom + 28}" role="img">`,
  `<title>${title}</title><style>${STYLE}</style>`,
  '<rect width="100%" height="100%" fill="#fff"/>',
  text(12, 22, 'class="title"', title),
  text(12, 39, 'class="note"', 'Medians. A black mark is the goal; an orange bar is short of it.'),
  text(12, 55, 'class="note"', machine),
  ...grid,
  ...bars,
  '</svg>\n',
];
writeFileSync(target ?? new URL('../docs/performance.svg', import.meta.url), svg.join('\n'));
