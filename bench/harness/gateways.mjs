export const ERAS = { legacy: '2025-11-25', modern: '2026-07-28' };

/** A gateway under the load generator. `counts.ours` adds up the calls that our log must hold. */
export function gatewayContender(bench, generator, counts, { name, ours, child, target }) {
  const round = async () => {
    const before = await child.cpuMicroseconds();
    const run = await generator.run(target, { seconds: bench.roundSeconds, inFlight: 32 });
    if (ours) counts.ours += run.count;
    return { value: run.value, cpu: ((await child.cpuMicroseconds()) - before) / run.count };
  };
  return { name, ours, child, round };
}
