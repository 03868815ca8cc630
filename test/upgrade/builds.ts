import { join, resolve } from 'node:path';
import { createDatabase } from '../support/database';
import {
  type Standalone,
  createWorkspace,
  runCommand,
  startStandalone,
} from '../support/standalone';

const { RELEASE_FOLDER, RELEASED_HOST_FOLDER } = process.env;
if (!RELEASE_FOLDER || !RELEASED_HOST_FOLDER) throw new Error('Run `npm run test:upgrade`.');

/** The released commit, with its build. */
export const RELEASE = RELEASE_FOLDER;
/** The release's examples, with the current build installed beside them. */
export const RELEASED_HOST = RELEASED_HOST_FOLDER;

export const DATABASES = ['PostgreSQL', 'an embedded folder'] as const;

export type Deployment = Awaited<ReturnType<typeof createDeployment>>;

/** One database and one working folder, and the commands of both builds on them. */
export async function createDeployment(kind: (typeof DATABASES)[number], env = {}) {
  const postgres = kind === 'PostgreSQL' ? await createDatabase() : undefined;
  const workspace = await createWorkspace({
    ...(postgres && { DATABASE_URL: postgres.options.url }),
    ...env,
  });
  const started: Standalone[] = [];
  const commandsOf = (folder: string) => {
    const invocation = { ...workspace, program: join(folder, 'dist/standalone/main.js') };
    return {
      invocation,
      run: (...args: string[]) => runCommand(args, invocation),
      start: async (args = ['--allow-localhost'], more = {}) => {
        const server = await startStandalone(
          { ...invocation, env: { ...invocation.env, ...more } },
          args,
        );
        started.push(server);
        return server;
      },
    };
  };
  return {
    database: postgres?.options ?? { embedded: join(workspace.cwd, 'data') },
    released: commandsOf(RELEASE),
    current: commandsOf(resolve('.')),
    remove: async () => {
      await Promise.all(started.map((server) => server.stop('SIGKILL')));
      await Promise.all([workspace.remove(), postgres?.drop()]);
    },
  };
}

export type Api = ReturnType<Standalone['api']>;

export function call(api: Api, tool: string, args = {}) {
  return api.post(`/tools/${tool}/call`).send({ arguments: args });
}

export async function read(api: Api, path: string) {
  const { status, body, text } = await api.get(path);
  if (status !== 200) throw new Error(`GET ${path} answered ${status}: ${text}`);
  return body;
}

export async function toolNames(api: Api): Promise<string[]> {
  return (await read(api, '/tools')).map(({ name }) => name);
}

export async function register(api: Api, name: string, definition: object) {
  await api.put(`/mcp-servers/${name}`).send(definition).expect(200);
  await api.post(`/mcp-servers/${name}/refresh`).expect(200);
}

/** Makes a call that needs approval, and returns the approval's id. */
export async function ask(api: Api, tool: string, args = {}): Promise<string> {
  return (await call(api, tool, args).expect(202)).body.approval.id;
}

export function decide(api: Api, id: string, decision: object = { approved: true }) {
  return api.post(`/approvals/${id}/decide`).send(decision);
}
