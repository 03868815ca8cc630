// One tenant's agents, each repeating a request that is as costly as the stated limits allow.
import { setMaxListeners } from 'node:events';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { repeat } from '../harness/measure.mjs';

const EMPTY_OBJECTS = `{"a":[${'{},'.repeat(1_390_000)}{}]}`;
const rest = (tool, args = '{}') => ({
  path: `api/tools/${tool}/call`,
  body: Buffer.from(`{"arguments":${args}}`),
});
const rpc = (method, params) => ({
  path: 'gateway',
  body: Buffer.from(`{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`),
});
const gateway = (tool, args = '{}') => rpc('tools/call', `{"name":"${tool}","arguments":${args}}`);

/** How many agents make each request at once. */
const ABUSES = {
  dependentRequired: [1, rest('schemas_dependent', '{"a":1}')],
  'a costly pattern': [1, rest('schemas_pattern', `{"a":"${'a'.repeat(5000)}!"}`)],
  'doubling references': [1, rest('schemas_doubling')],
  'tools/list at the gateway': [1, rpc('tools/list', '{}')],
  'unread results on REST': [40, { ...rest('unread_text'), isDeaf: true }],
  'unread results at the gateway': [40, { ...gateway('unread_text'), isDeaf: true }],
  'arguments of empty objects on REST': [16, rest('results_slow', EMPTY_OBJECTS)],
  'arguments of empty objects at the gateway': [9, gateway('results_slow', EMPTY_OBJECTS)],
  'large results': [64, rest('results_text')],
  'results of empty objects, with an output schema': [4, rest('checked_objects')],
  'the list of servers': [1, { path: 'api/mcp-servers' }],
  'the list of tools': [1, { path: 'api/tools' }],
};

/** Returns how often each abuse got each status. */
export async function run({ url, key, seconds }) {
  const signal = AbortSignal.timeout(seconds * 1000);
  const send = ({ path, body, isDeaf }) =>
    new Promise((resolve) => {
      const options = {
        method: body ? 'POST' : 'GET',
        headers: { authorization: `Bearer ${key}` },
        agent: false,
      };
      let status = 'no answer';
      const sent = request(`${url}/mcp/${path}`, options, (response) => {
        status = response.statusCode;
        // A socket that is never read from does not notice its end either, so it is given up in time.
        if (isDeaf && response.headers['content-length'] > 1e6) setTimeout(stop, 30_000).unref();
        else response.resume();
      });
      const stop = () => sent.destroy();
      signal.addEventListener('abort', stop);
      sent
        .on('error', () => {})
        .on('close', () => (signal.removeEventListener('abort', stop), resolve(status)));
      sent.end(body);
    });
  setMaxListeners(0, signal);

  const statuses = {};
  await Promise.all(
    Object.entries(ABUSES).map(([name, [agents, abuse]]) => {
      const counts = (statuses[name] = {});
      return repeat(
        agents,
        () => !signal.aborted,
        async () => {
          const status = await send(abuse);
          if (!signal.aborted) counts[status] = (counts[status] ?? 0) + 1;
          await sleep(100);
        },
      );
    }),
  );
  return statuses;
}
