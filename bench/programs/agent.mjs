// What an agent does most: calls under standing rules, searches and lists.
import assert from 'node:assert/strict';
import pg from 'pg';
import { Retention } from '../../dist/interfaces/operations/retention.js';
import { boot, callerOf, mcp } from '../harness/app.mjs';
import { echoOnce, textOf } from '../harness/echo.mjs';
import { manyRules } from '../harness/many-rules.mjs';
import { latency, median, throughput } from '../harness/measure.mjs';
import { searchPhrase } from './echo-tools.mjs';

let app;

const PASS_THROUGH = { before() {}, after() {} };

export async function start({ passThrough, ...options }, servers) {
  app = await boot({ ...options, interceptors: passThrough ? [PASS_THROUGH] : [] });
  for (const server of servers) await app.register(server);
}

export const stop = () => app.close();

/** One rule that allows the server, and the rest on its first `toolCount` tools. */
export async function addRules({ tenant, name }, count, toolCount) {
  const [caller, rules] = [callerOf(tenant), app.get(mcp.McpApprovalRulesService)];
  const others = (await app.tools.list(caller)).filter((tool) => tool.originalName !== 'echo');
  const tools = [`${name}_echo`, ...others.map((tool) => tool.name)].slice(0, toolCount);
  for (const rule of [{ effect: 'allow', server: name }, ...manyRules(count - 1, tools)]) {
    await rules.create(caller, rule);
  }
  assert.equal((await rules.list(caller)).length, count);
}

/** With `during: 'retention'`, the sweep that the schedule would start runs meanwhile, and must end in that time. */
export async function call({ tenant, name }, { padding = '', during, ...load }) {
  const agent = callerOf(tenant, 'agent');
  const echo = async (args) =>
    textOf(
      (await app.tools.call(agent, `${name}_echo`, padding ? { ...args, padding } : args)).result,
    );
  const calling = throughput(load, () => echoOnce(echo, padding.length || 10));
  if (during === 'retention') {
    const first = await Promise.race([calling, app.get(Retention).sweep()]);
    assert.equal(first, undefined, 'the sweep outlasted the calls');
  }
  return calling;
}

/** The median time of a search, whose first hit must be a tool that the phrase names. */
export function search(tenant, times, wording = '{}') {
  return latency(times, async (index) => {
    const phrase = searchPhrase(index % 99);
    const [first] = await app.tools.search(callerOf(tenant), wording.replace('{}', phrase));
    assert.ok(first.name.includes(phrase.replace(' ', '_')), `${phrase} found ${first.name}`);
  });
}

/** The median time of the first search after each change, which also builds the catalog again. */
export async function searchAfter({ tenant, name }, changes) {
  const [caller, servers] = [callerOf(tenant), app.get(mcp.McpServersService)];
  const times = [];
  for (const change of changes) {
    await servers.update(caller, name, change);
    const { toolCount } = await app.get(mcp.McpDiscoveryService).refresh(caller, name);
    assert.ok(toolCount > 0, `${name} lists no tools after the change`);
    times.push(await search(tenant, 1));
  }
  return median(times);
}

/** Background work adds no query, since lists that need no I/O never give it a turn. */
export async function warmList(tenant, times, toolCount) {
  const list = async () => assert.equal((await app.tools.list(callerOf(tenant))).length, toolCount);
  await list();
  const { prototype } = pg.Client;
  const query = Reflect.get(prototype, 'query');
  let queries = 0;
  prototype.query = function (...args) {
    queries++;
    return query.apply(this, args);
  };
  const value = await latency(times, list);
  prototype.query = query;
  return { value, queries };
}
