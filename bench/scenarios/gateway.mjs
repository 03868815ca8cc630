import { verifyCallLog } from '../harness/echo.mjs';
import { ERAS, gatewayContender } from '../harness/gateways.mjs';
import { versus } from '../harness/results.mjs';

const PLATFORMS = { express: 'Express', fastify: 'Fastify' };

/** The client and the remote server are of one era. The CPU figure is the gateway's process alone. */
export async function* gateway(bench) {
  const echo = await bench.echoServer();
  const generator = await bench.launch('load-generator');
  const database = await bench.database();
  const counts = { ours: 0 };
  const contender = (name, ours, child, target) =>
    gatewayContender(bench, generator, counts, { name, ours, child, target });

  const stock = await bench.launch('stock-gateway', { peer: true });
  const hosts = [];
  for (const [platform, label] of Object.entries(PLATFORMS)) {
    const child = await bench.launch('host');
    const url = await child.start({ platform, database: { url: database.url } });
    hosts.push({ platform, label, child, url });
  }

  for (const [era, version] of Object.entries(ERAS)) {
    for (const reply of ['json', 'sse']) {
      const upstream = { name: 'server', url: echo.url(reply, { era, reply, tools: 20 }), era };
      const contenders = [];
      // The legacy transport can answer in either form, and the faster one is the one to beat.
      for (const json of era === 'legacy' ? [true, false] : [true]) {
        const target = { url: await stock.start(upstream, { json }), protocol: era, tool: 'echo' };
        contenders.push(contender(`stock SDK, ${json ? 'JSON' : 'SSE'}`, false, stock, target));
      }
      for (const { platform, label, child, url } of hosts) {
        const [tenant, tool] = [`${platform}-${era}-${reply}`, 'server_echo'];
        await child.register({ tenant, name: upstream.name, url: upstream.url });
        const headers = { 'x-tenant': tenant };
        const mcp = { url: `${url}/gateway`, protocol: era, headers, tool };
        const rest = { url: `${url}/api/tools/${tool}/call`, protocol: 'rest', headers };
        contenders.push(contender(`Gateway on ${label}`, true, child, mcp));
        contenders.push(contender(`REST on ${label}`, true, child, rest));
      }

      const server = `${version}, ${reply.toUpperCase()}`;
      const figures = await bench.compare(server, contenders);
      const peers = figures.filter(({ ours }) => !ours);
      for (const own of figures.filter(({ ours }) => ours)) {
        yield versus(`${own.name}, ${server}`, [own, ...peers], { unit: 'calls/s', goal: 3 });
      }
    }
  }
  for (const { child } of hosts) await child.stop();
  await verifyCallLog(database, counts.ours);
}
