import { verifyCallLog } from '../harness/echo.mjs';
import { ERAS, gatewayContender } from '../harness/gateways.mjs';
import { cpuMicrosecondsOf } from '../harness/measure.mjs';
import { startNginx } from '../harness/nginx.mjs';
import { versus } from '../harness/results.mjs';
import { startStandalone } from '../harness/standalone.mjs';

/** The standalone server's gateway, with an API key, beside nginx passing the same bytes on. */
export async function* nginx(bench) {
  const echo = await bench.echoServer();
  const generator = await bench.launch('load-generator');
  const database = await bench.database();
  const ours = await startStandalone(bench, { databaseUrl: database.url });
  const proxy = await startNginx(bench, new URL(echo.url('any')).host);
  const counts = { ours: 0 };
  const contender = (name, isOurs, { pid }, target) => {
    const child = { cpuMicroseconds: () => cpuMicrosecondsOf(pid) };
    return gatewayContender(bench, generator, counts, { name, ours: isOurs, child, target });
  };

  for (const [era, version] of Object.entries(ERAS)) {
    const endpoint = echo.url('server', { era, tools: 20 });
    const { key, register } = await ours.tenant(era);
    await register('server', { endpoint });
    const { pathname, search } = new URL(endpoint);
    const headers = { authorization: `Bearer ${key}` };
    const through = (url, tool) => ({ url, protocol: era, headers, tool });
    const work = `The standalone gateway beside nginx, ${version}`;
    const figures = await bench.compare(work, [
      contender(
        'Standalone gateway',
        true,
        ours,
        through(`${ours.url}/mcp/gateway`, 'server_echo'),
      ),
      contender('nginx', false, proxy, through(proxy.origin + pathname + search, 'echo')),
    ]);
    yield versus(work, figures, { unit: 'calls/s', goal: 0.4 });
  }
  await ours.stop();
  await verifyCallLog(database, counts.ours);
}
