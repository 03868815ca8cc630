// An application that hosts the module, for scenarios that reach it over HTTP or only watch it.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Rollups } from '../../dist/calls/log/usage/rollups.js';
import { Database } from '../../dist/core/database/database.js';
import { boot, callerOf, mcp } from '../harness/app.mjs';
import { forEach, latency, milliseconds, timed, until } from '../harness/measure.mjs';

const SAMPLE_MS = 10;
const AT_ONCE = 8;
const SAVING_AT_ONCE = 32;

const delay = monitorEventLoopDelay({ resolution: SAMPLE_MS });
let app;

/** Returns the URL that the module's routes are under. */
export async function start(options) {
  app = await boot(options);
  return app.url;
}

export const stop = () => app.close();
export const register = (server) => app.register(server);

/** Stores definitions with connections switched off, so that the next start discovers them. */
export async function seed(options, servers) {
  await start({ ...options, enabled: false });
  await forEach(servers, AT_ONCE, app.save);
  await stop();
}

/** Saves the servers, and waits until each tenant's list has all their tools. */
export function onboard(servers, tenants, toolsEach) {
  const expected = (servers.length / tenants.length) * toolsEach;
  const isListed = async (tenant) => (await app.tools.list(callerOf(tenant))).length === expected;
  return timed(async () => {
    await forEach(servers, SAVING_AT_ONCE, app.save);
    await forEach(tenants, AT_ONCE, (tenant) => until('all tools', () => isListed(tenant)));
    return servers.length;
  });
}

export async function removeTenants(tenants) {
  for (const tenant of tenants) await app.get(mcp.McpTenantsService).remove(callerOf(tenant));
}

/** Lists each tenant's tools. Returns how many there are in all, and how long that took. */
export async function listTools(tenants) {
  let tools = 0;
  const list = async (tenant) => {
    const { length } = await app.tools.list(callerOf(tenant));
    tools += length;
  };
  const value = await milliseconds(() => forEach(tenants, AT_ONCE, list));
  return { tools, value };
}

/** The median time of one page of the call log, and how many rows the page has. */
export async function timeHistory(tenant, query, times) {
  const page = () => app.get(mcp.McpCallsService).list(callerOf(tenant), query);
  return { value: await latency(times, page), rows: (await page()).items.length };
}

/** Does now what the schedule does within a minute. */
export const sumUpUsage = () => app.get(Rollups).catchUp();

export const watchEventLoop = () => void delay.enable();

export const strain = () => ({
  peakRssMiB: process.resourceUsage().maxRSS / 1024,
  // Each sample includes the time for which its timer was set.
  delayP99: Math.max(0, delay.percentile(99) / 1e6 - SAMPLE_MS),
});

export async function installConnectors(tenant) {
  const connectors = app.get(mcp.McpConnectorsService);
  for (const { name } of await connectors.list(callerOf(tenant)))
    await connectors.install(callerOf(tenant), name);
}

/** The median time of a `list` or `call` by a member of some groups, and the queries for each beside the call log's. */
export async function timeAsMember({ tenant, groups, work, times }) {
  const caller = { ...callerOf(tenant, 'agent'), groups };
  const task = {
    list: () => app.tools.list(caller),
    call: () => app.tools.call(caller, 's0_echo', { message: 'hi' }),
  }[work];
  await task();
  let queries = 0;
  const { subscribers } = app.get(Database).dataSource;
  subscribers.push({
    beforeQuery: ({ parameters }) => {
      if (parameters?.flat().includes(tenant)) queries++;
    },
  });
  const value = await latency(times, task);
  subscribers.pop();
  return { value, queries: queries / times };
}
