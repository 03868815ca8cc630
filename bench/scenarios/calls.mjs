import { compareCalls } from '../harness/clients.mjs';

export const calls = (bench) =>
  compareCalls(bench, [{ title: 'Calls, 32 in flight', inFlight: 32, goal: { json: 4, sse: 5 } }]);

export const sequential = (bench) =>
  compareCalls(bench, [{ title: 'Calls, one at a time', inFlight: 1 }]);

export const modern = (bench) =>
  compareCalls(bench, [{ title: 'Calls to a 2026-07-28 server', inFlight: 32, goal: 3 }], {
    ids: ['ours', 'sdk-2'],
    era: 'modern',
  });

export const large = (bench) =>
  compareCalls(bench, [
    { title: '100 kB results, 32 in flight', bytes: 100_000, inFlight: 32, goal: 1.5 },
    { title: '8 MB results, one at a time', bytes: 8_000_000, inFlight: 1, goal: 1 },
  ]);
