import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export const range = (length) => Array.from({ length }, (_, index) => index);

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function cpuMicroseconds() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** The same of another process, to 10 ms. Only Linux tells it. */
export function cpuMicrosecondsOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10_000;
}

/** Runs `task(index)` for as long as `goOn(index)` holds, `inFlight` at a time. Returns how often. */
export async function repeat(inFlight, goOn, task) {
  let count = 0;
  await Promise.all(
    range(inFlight).map(async () => {
      while (goOn(count)) await task(count++);
    }),
  );
  return count;
}

export function forEach(items, inFlight, task) {
  const more = (index) => index < items.length;
  return repeat(inFlight, more, (index) => task(items[index]));
}

/** Times `work`, which returns how many things it did. `cpu` is this process's µs for each. */
export async function timed(work) {
  const [start, startCpu] = [performance.now(), cpuMicroseconds()];
  const count = await work();
  const seconds = (performance.now() - start) / 1000;
  return { count, seconds, cpu: (cpuMicroseconds() - startCpu) / count };
}

/** Keeps `inFlight` tasks running for a time. `value` is tasks a second. */
export async function throughput({ seconds, inFlight }, task) {
  const end = performance.now() + seconds * 1000;
  const run = await timed(() => repeat(inFlight, () => performance.now() < end, task));
  return { ...run, value: run.count / run.seconds };
}

export async function milliseconds(task) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

/** The median milliseconds of `task(index)`, run `times` times, one after another. */
export async function latency(times, task) {
  const samples = [];
  for (const index of range(times)) samples.push(await milliseconds(() => task(index)));
  return median(samples);
}

export async function until(what, condition, { seconds = 300, interval = 10 } = {}) {
  const end = performance.now() + seconds * 1000;
  while (!(await condition())) {
    if (performance.now() > end) throw new Error(`Gave up after ${seconds} s waiting for ${what}`);
    await sleep(interval);
  }
}

/** Bytes of live heap. Several passes, since finalizers free more for the next one. */
export async function liveHeap() {
  for (let pass = 0; pass < 3; pass++) {
    await sleep(50);
    globalThis.gc();
  }
  return process.memoryUsage().heapUsed;
}
