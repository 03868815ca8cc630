// One MCP client, ours or a peer, put to the same work as the others.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { echoOnce } from '../harness/echo.mjs';
import { forEach, liveHeap, milliseconds, range, throughput, timed } from '../harness/measure.mjs';

const CONNECTING_AT_ONCE = 32;

let client;
let calls = 0;
const connections = [];

/** `options` are those of our module. */
export async function open(name, options) {
  client = await import(`../clients/${name}.mjs`);
  await client.open?.(options);
}

/** Connects to each server and lists its tools, and keeps both, as an application would. */
export function connect(servers, toolsEach) {
  return timed(() =>
    forEach(servers, CONNECTING_AT_ONCE, async (server) => {
      const connection = await client.connect(server);
      assert.equal(connection.toolCount, toolsEach);
      connections.push(connection);
    }),
  );
}

/** Calls the server that was connected last. */
export async function call({ bytes, ...load }) {
  const { echo } = connections.at(-1);
  const run = await throughput(load, () => echoOnce(echo, bytes));
  calls += run.count;
  return run;
}

/**
 * Connects, calls once, and then makes `inFlight` calls after each `pause`. With `wait`, it makes
 * one call after that long a wait for approval. Returns the milliseconds or the error of each.
 */
export async function callAtPace(server, { delay, pause, wait, times, inFlight = 1 }) {
  await sleep(delay);
  const { echo, echoOnceApproved } = await client.connect({
    ...server,
    requiresApproval: wait > 0,
  });
  const time = (work) => milliseconds(work).catch((error) => error.message);
  const callAll = () => Promise.all(range(inFlight).map(() => echoOnce(echo).then(() => calls++)));
  if (wait > 0) {
    // A peer knows no approval: its host holds the call back.
    let decide;
    const decided = new Promise((resolve) => (decide = resolve));
    const held = echoOnce(
      (args) => echoOnceApproved?.(args, decided) ?? decided.then(() => echo(args)),
    );
    await sleep(wait * 1000);
    return [await time(() => (decide(), held.then(() => calls++)))];
  }
  await callAll();
  const samples = [];
  for (const _ of range(times)) samples.push(await sleep(pause * 1000).then(() => time(callAll)));
  return samples;
}

export async function disconnect() {
  await forEach(connections.splice(0), CONNECTING_AT_ONCE, (connection) => connection.close());
}

/** Returns how many calls were made. */
export async function close() {
  await client.close?.();
  return calls;
}

export { liveHeap };
