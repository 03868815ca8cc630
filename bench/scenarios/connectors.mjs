import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, milliseconds, range, until } from '../harness/measure.mjs';
import { figure, formatNumber } from '../harness/results.mjs';

const CONNECTORS = 20;
const TOOLS = 20;
const REFRESH_INTERVAL = 1000;

/** Gives more tenants the rows that the first one got by installing each connector. */
const COPY_INSTALLATIONS = `
  INSERT INTO mcp.server_definitions (id, tenant_id, name, definition, connector, connection_id, version, created_at, updated_at)
  SELECT gen_random_uuid(), 'tenant' || number, name, definition, connector, gen_random_uuid(), version, created_at, updated_at
  FROM mcp.server_definitions, generate_series(1, $1 - 1) AS number WHERE tenant_id = 'tenant0'`;

/** Every tenant has installed each connector itself, which costs more than `installed: true`. */
export async function* connectors(bench) {
  const echo = await bench.echoServer();
  const offered = range(CONNECTORS).map((index) => ({
    name: `connector${index}`,
    endpoint: echo.url(`connector${index}`, { tools: TOOLS }),
  }));
  const fleets = [];
  for (const tenants of [1, bench.quick ? 500 : 10_000]) {
    const database = await bench.database();
    const options = {
      database: { url: database.url },
      connectors: offered,
      refreshInterval: REFRESH_INTERVAL,
    };
    const host = await bench.launch('host');
    await host.start(options);
    await host.installConnectors('tenant0');
    await until(
      'the connectors are listed',
      async () => (await host.listTools(['tenant0'])).tools === CONNECTORS * TOOLS,
    );
    await host.stop();
    await database.query(COPY_INSTALLATIONS, [tenants]);
    await database.query('ANALYZE');
    fleets.push({ name: `${formatNumber(tenants)} tenants`, tenants, options, host });
  }
  const [, many] = fleets;

  const starts = fleets.map(({ name, options, host }) => ({
    name,
    async round() {
      const value = await milliseconds(() => host.start(options));
      await host.stop();
      return { value };
    },
  }));
  const [small, large] = await bench.compare('Start-up', starts, bench.rounds * 3);
  yield figure(
    `Start-up with ${CONNECTORS} connectors, ${large.name} over one`,
    large.value / small.value,
    'x',
    1.1,
  );

  const idle = [];
  for (const { tenants, options, host } of fleets) {
    await host.start(options);
    // One at a time, each for the first time in this process.
    const times = [];
    for (const index of range(tenants)) {
      const { tools, value } = await host.listTools([`tenant${index}`]);
      assert.equal(tools, CONNECTORS * TOOLS);
      times.push(value);
    }
    if (tenants === many.tenants) {
      yield figure(`A tenant's first list among ${many.name}, median`, median(times), 'ms', 50);
      yield figure(
        'The same, p99',
        times.toSorted((a, b) => a - b)[Math.floor(tenants * 0.99)],
        'ms',
        50,
      );
    }
    const before = await echo.requestCount();
    await sleep((bench.quick ? 3 : 20) * REFRESH_INTERVAL);
    idle.push((await echo.requestCount()) - before);
    await host.stop();
  }
  yield figure(
    `Idle requests to the connectors, ${many.name} over one`,
    idle[1] / idle[0],
    'x',
    1.1,
  );
}

/** The same list and call in two tenants of 50 servers, in one of which each server is kept to some groups. */
export async function* access(bench) {
  const [echo, database, host] = [
    await bench.echoServer(),
    await bench.database(),
    await bench.launch('host'),
  ];
  await host.start({ database: { url: database.url } });
  const limits = {
    open: null,
    limited: { users: range(200).map((index) => `user${index}`), groups: ['staff', 'group19'] },
  };
  for (const [tenant, limit] of Object.entries(limits)) {
    for (const index of range(50))
      await host.register({ tenant, name: `s${index}`, url: echo.url(`s${index}`), access: limit });
  }
  const groups = range(20).map((index) => `group${index}`);
  for (const work of ['list', 'call']) {
    const queries = {};
    const contenders = Object.keys(limits).map((tenant) => ({
      name: tenant,
      async round() {
        const result = await host.timeAsMember({
          tenant,
          groups,
          work,
          times: bench.quick ? 200 : 2000,
        });
        queries[tenant] = result.queries;
        return result;
      },
    }));
    const [open, limited] = await bench.compare(work, contenders);
    yield figure(
      `Queries that access checks add to a ${work}`,
      queries.limited - queries.open,
      'queries',
      0,
    );
    yield figure(
      `Time that they add to a ${work}, with 50 servers and 20 groups`,
      (limited.value - open.value) * 1000,
      'µs',
    );
  }
}
