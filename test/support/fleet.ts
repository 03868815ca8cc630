import { expect, onTestFinished } from 'vitest';
import { createSeededWorkspace, createWorkspace, startStandalone } from './standalone';

/** Real server processes on one database, stopped when the test ends. All accept the admin `key`. */
export async function startFleet(size: number, env: Record<string, string>) {
  const create = env.DATABASE_URL ? createWorkspace : createSeededWorkspace;
  const workspace = await create({
    Tracon__Mcp__AllowedPrivateHosts: '127.0.0.1',
    ...env,
  });
  const started = [];
  onTestFinished(async () => {
    await Promise.all(started.map((replica) => replica.stop('SIGKILL')));
    await workspace.remove();
  });
  const adminKey = () => started.find((replica) => replica.key)?.key;

  async function add() {
    const replica = await startStandalone(workspace);
    started.push(replica);
    const api = (key = adminKey()) => replica.api(key);
    const toolNames = async () =>
      (await api().get('/tools').expect(200)).body.map(({ name }) => name);
    return {
      ...replica,
      api,
      toolNames,
      call: (tool, args = {}) => api().post(`/tools/${tool}/call`).send({ arguments: args }),
      log: async () => (await api().get('/calls?limit=1000')).body.items,
      async register(name, server, fields = {}) {
        const definition = { endpoint: server.url, requiresApproval: false, ...fields };
        await api().put(`/mcp-servers/${name}`).send(definition).expect(200);
        await expect
          .poll(async () => (await api().get(`/mcp-servers/${name}`)).body.status.state)
          .toBe('ready');
      },
    };
  }
  return { workspace, add, replicas: await Promise.all(Array.from({ length: size }, add)) };
}

/** A tool whose calls wait until `release()`. */
export function heldTool(name = 'held') {
  let release;
  const released = new Promise((resolve) => (release = () => resolve('done')));
  return { tool: { name, handler: () => released }, release };
}

export const listingsOf = (server) =>
  server.requests.filter(({ message }) => message?.method === 'tools/list');
