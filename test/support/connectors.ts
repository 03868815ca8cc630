import { expect, onTestFinished } from 'vitest';
import type { McpOptions } from '../../src';
import type { ScriptedMcpServer } from '../../src/testing';
import { startApp } from './app';
import { createDatabase } from './database';

/** A host's own store, which a test can look into and make fail. */
export class MemoryStore {
  readonly values = new Map<string, string>();
  beforeSave?: () => unknown;
  afterSave?: () => unknown;
  beforeRemove?: () => unknown;

  resolve(key: string) {
    return this.values.get(key);
  }

  async save(key: string, value: string) {
    await this.beforeSave?.();
    this.values.set(key, value);
    await this.afterSave?.();
  }

  async remove(key: string) {
    await this.beforeRemove?.();
    this.values.delete(key);
  }

  get held(): string[] {
    return [...this.values.values()].toSorted();
  }
}

/** An app that stops when the test ends. */
export async function ownApp(options: McpOptions) {
  const app = await startApp(options);
  onTestFinished(app.close);
  return app;
}

/** Returns a function that stops the running app, and starts one with other options on its database. */
export async function deployments(common: McpOptions = {}) {
  const database = await createDatabase({ lasting: true });
  let running;
  onTestFinished(async () => {
    await running?.close();
    await database.drop();
  });
  return async (options: McpOptions = {}) => {
    await running?.close();
    return (running = await startApp({ database: database.options, ...common, ...options }));
  };
}

export const toolsOf = async (api): Promise<string[]> =>
  (await api.get('/tools').expect(200)).body.map((tool) => tool.name);

export const untilTools = (api, names: string[]) => expect.poll(() => toolsOf(api)).toEqual(names);

export const callAs = (api, tool: string, args: object = { message: 'hi' }) =>
  api.post(`/tools/${tool}/call`).send({ arguments: args });

/** Everything that a server has been sent, as text. */
export const sentTo = (server: ScriptedMcpServer) => JSON.stringify(server.requests);

/** All that a tenant's admin can read, with the log and every table, as text. */
export async function everythingReadable(app, admin, name: string) {
  const own = ['', '/secrets', '/oauth', '/credentials', '/held-tools'].map(
    (path) => `/mcp-servers/${name}${path}`,
  );
  const paths = [
    '/mcp-servers',
    '/connectors',
    '/tools',
    '/export',
    '/audit',
    '/calls',
    '/approvals?status=all',
    '/personal-servers',
    ...own,
  ];
  const answers = await Promise.all(paths.map(async (path) => (await admin.get(path)).text));
  return { answers: answers.join(), kept: app.logs.join() + (await app.dump()) };
}
