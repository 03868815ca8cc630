import { verifyCallLog } from '../harness/echo.mjs';
import { manyServers } from '../harness/fleet.mjs';
import { range } from '../harness/measure.mjs';
import { figure, formatNumber } from '../harness/results.mjs';

const RULES = 1000;
/** A difference of a few percent shows only over many short rounds. */
const SLICES = 5;
const TOOLS_EACH = 100;
const SEARCHED_SERVERS = 50;
const CHANGES = 11;

/** Three tenants in one process. Those with rules need approval, which one of the rules gives. */
export async function* rules(bench) {
  const echo = await bench.echoServer();
  const database = await bench.database();
  const cases = [
    { title: 'no rules' },
    { title: '1,000 rules over 100 tools', toolCount: TOOLS_EACH },
    { title: '1,000 rules on the tool called', toolCount: 1 },
  ];
  const servers = cases.map(({ toolCount }, index) => ({
    tenant: `tenant${index}`,
    name: 'server',
    url: echo.url('server', { tools: TOOLS_EACH }),
    requiresApproval: toolCount !== undefined,
  }));
  const child = await bench.launch('agent');
  await child.start({ database: { url: database.url } }, servers);

  let calls = 0;
  const contenders = [];
  for (const [index, { title, toolCount }] of cases.entries()) {
    if (toolCount) await child.addRules(servers[index], RULES, toolCount);
    const round = async () => {
      const run = await child.call(servers[index], {
        seconds: bench.roundSeconds / SLICES,
        inFlight: 32,
      });
      calls += run.count;
      return run;
    };
    contenders.push({ name: title, ours: true, child, round });
  }
  const [none, ...ruled] = await bench.compare('Rules', contenders, bench.rounds * SLICES);
  for (const { name, value, cpu } of [none, ...ruled]) {
    yield {
      ...figure(`Calls with ${name}`, value, 'calls/s'),
      note: `${formatNumber(cpu)} µs of CPU each`,
    };
  }
  for (const { name, value } of ruled) {
    yield figure(`Cost to a call of ${name}`, 100 * (none.value / value - 1), '%', 10);
  }
  await child.stop();
  await verifyCallLog(database, calls);
}

export async function* search(bench) {
  const echo = await bench.echoServer();
  const { url } = await bench.database();
  const [count, behaviour] = [SEARCHED_SERVERS, () => ({ tools: TOOLS_EACH })];
  const servers = manyServers(echo, { label: 'tenant', count, perTenant: count, behaviour });
  const [{ tenant }] = servers;
  const child = await bench.launch('agent');
  await child.start({ database: { url } }, servers);

  yield figure('First search among 5,000 tools, none indexed', await child.search(tenant, 1), 'ms');
  const wordings = { 'two words': '{}', 'a sentence': 'I need to {} for the owner, by its id' };
  const searches = Object.entries(wordings).map(([name, wording]) => ({
    name,
    ours: true,
    child,
    round: async () => ({ value: await child.search(tenant, 100, wording) }),
  }));
  for (const { name, value } of await bench.compare('Search', searches)) {
    yield figure(`Search among 5,000 tools for ${name}`, value, 'ms', 5);
  }

  const changes = {
    "a server's description": (round) => ({ description: `Edition ${round}` }),
    "a server's tools": (round) => ({ endpoint: echo.url(`edition${round}`, behaviour()) }),
  };
  for (const [name, change] of Object.entries(changes)) {
    const value = await child.searchAfter(servers[0], range(CHANGES).map(change));
    yield figure(`First search among 5,000 tools after a change to ${name}`, value, 'ms');
  }

  const { value, queries } = await child.warmList(tenant, 100, count * TOOLS_EACH);
  yield figure('Warm list of 5,000 tools', value, 'ms');
  yield figure('Database queries in 100 warm lists', queries, '', 0);
}
