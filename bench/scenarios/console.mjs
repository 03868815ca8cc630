import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { fillCallLog } from '../harness/call-history.mjs';
import { manyServers } from '../harness/fleet.mjs';
import { forEach, milliseconds } from '../harness/measure.mjs';
import { figure } from '../harness/results.mjs';

/** Each page, and text that shows only once its data has arrived. */
const PAGES = {
  servers: 'server0',
  tools: 'server0_echo',
  'tools/server0_echo': 'Run',
  toolsets: 'No toolsets',
  approvals: 'Nothing',
  activity: 'By server',
  'activity/calls': '_tool',
  'activity/audit': 'server',
};

/** From navigation, in a new browser profile, until a page shows its data. */
export async function* consolePages(bench) {
  const [count, calls] = bench.quick ? [50, 10_000] : [500, 1_000_000];
  const echo = await bench.echoServer();
  const behaviour = () => ({ tools: 10 });
  const servers = manyServers(echo, { label: 'tenant', count, perTenant: count, behaviour });
  const [{ tenant }] = servers;
  const database = await bench.database();
  const host = await bench.launch('host');
  const url = await host.start({ database: { url: database.url } });
  await forEach(servers, 8, host.register);
  await fillCallLog(database.query, tenant, calls, 50);
  await host.sumUpUsage();

  const executablePath = process.env.CHROMIUM ?? String(execFileSync('which', ['chromium'])).trim();
  const browser = await chromium.launch({ executablePath });
  bench.onCleanUp(() => browser.close());
  const pages = Object.entries(PAGES).map(([route, text]) => ({
    name: route,
    async round() {
      const page = await browser.newPage({ extraHTTPHeaders: { 'x-tenant': tenant } });
      const value = await milliseconds(async () => {
        await page.goto(`${url}/console#/${route}`);
        await page.waitForFunction(showsData, text);
      });
      await page.close();
      return { value };
    },
  }));
  for (const { name, value } of await bench.compare('Console', pages)) {
    yield figure(`Console page ${name}`, value, 'ms', 1000);
  }
}

/** Runs in the browser. */
function showsData(text) {
  const main = globalThis.document.querySelector('main');
  return main?.innerText.includes(text) && !main.querySelector('.skeleton');
}
