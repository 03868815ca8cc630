import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import supertest from 'supertest';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { ScriptedMcpServer } from '../../src/testing';
import { POSTGRES_URL, createDatabase } from '../support/database';
import {
  type Standalone,
  buildCommand,
  createWorkspace,
  runCommand,
  startStandalone,
} from '../support/standalone';

// One data folder, followed from its first start on. The embedded database is the subject here,
// so these run on it also when the suite has a PostgreSQL.

// A test may start five processes, and one that times out takes those after it along.
vi.setConfig({ testTimeout: 180_000 });

let workspace: Awaited<ReturnType<typeof createWorkspace>>;
let server: Standalone;
let remote: ScriptedMcpServer;
let adminKey: string;
let finishSlowCall: (text: string) => void;

const path = (...parts: string[]) => join(workspace.cwd, ...parts);
const run = (line: string, stdin?: string) => runCommand(line.split(' '), workspace, stdin);
const json = async (line: string) => JSON.parse((await run(`${line} --json`)).stdout);
const admin = () => server.api(adminKey);

async function register(name: string, fields = {}) {
  const definition = { endpoint: remote.url, requiresApproval: false, ...fields };
  await admin().put(`/mcp-servers/${name}`).send(definition).expect(200);
  await admin().post(`/mcp-servers/${name}/refresh`).expect(200);
}

/** Runs the commands that `--demo` printed, and returns the last answer. */
async function pasteDemoCommands() {
  const script = server.output.stdout.match(/^ {2}(KEY=|ANSWER=|ID=|curl ).*/gm)!.join('\n');
  const { stdout } = await promisify(execFile)('sh', ['-ec', script], {
    env: { PATH: process.env.PATH },
  });
  return JSON.parse(stdout.trim().split('\n').at(-1)!);
}

beforeAll(async () => {
  await buildCommand();
  const slow = { name: 'slow', handler: () => new Promise<string>((r) => (finishSlowCall = r)) };
  remote = await ScriptedMcpServer.start({ tools: [{ name: 'confidential' }, slow] });
  workspace = await createWorkspace();
  await mkdir(path('secrets'));
  const lines = [
    '\uFEFFSECRETS_DIR=secrets',
    '  # As an editor on Windows saves it',
    `Tracon__Mcp__AllowedPrivateHosts = "${new URL(remote.url).host}"`,
    'HOST=',
    'PORT=not-used-since-the-variable-is-set',
  ];
  await writeFile(path('.env'), lines.join('\r\n'));
  workspace.env = { PORT: '0' };
});

afterAll(async () => {
  await server?.stop();
  await remote.stop();
  await workspace.remove();
});

describe('the first start', () => {
  it('names a port that is taken, and spends no key on it', async () => {
    const squatter = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    const { port } = squatter.address() as AddressInfo;
    expect(await run(`--port ${port}`)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(`^error: Port ${port} on 127.0.0.1 is in use.*\n$`),
    });

    server = await startStandalone(workspace, ['--demo']);
    adminKey = server.key!;
    const me = await admin().get('/me').expect(200);
    expect(me.body).toEqual({ tenantId: 'default', userId: 'admin', role: 'admin' });
  });

  it('prints commands that list, call and approve', async () => {
    expect((await pasteDemoCommands()).result.content).toEqual([
      { type: 'text', text: 'Echo: hello' },
    ]);
  });

  it('has a gallery, in which one connector takes the key that it prints', async () => {
    const { body: gallery } = await admin().get('/connectors').expect(200);
    expect(gallery.map(({ title }) => title)).toEqual(['Clock', 'Words', 'Shop']);
    const install = async (key: string) => {
      const secretHeaders = { 'X-Api-Key': key };
      await admin().put('/connectors/sample-shop').send({ secretHeaders }).expect(200);
      await admin().post('/mcp-servers/sample-shop/refresh');
      return (await admin().get('/mcp-servers/sample-shop')).body.status.toolCount;
    };
    expect(await install('wrong-key')).toBe(0);
    expect(await install(/a key, which is (\S+)/.exec(server.output.stdout)![1]!)).toBe(1);
  });

  it('keeps the data folder and the key file to its user', async () => {
    const modeOf = async (name: string) => (await stat(path('data', name))).mode & 0o777;
    const modes = await Promise.all(['', 'control', 'entered-keys', 'encryption.key'].map(modeOf));
    expect(modes).toEqual([0o700, 0o700, 0o700, 0o600]);
  });

  it('allows no other local address than those it was given', async () => {
    const { body } = await admin()
      .put('/mcp-servers/self')
      .send({ endpoint: server.url })
      .expect(400);
    expect(body.detail).toContain('private address');
  });

  it('leads to the console, and answers probes without a key', async () => {
    const anyone = supertest(server.url);
    await anyone.get('/').expect(302).expect('location', 'mcp/console/');
    await anyone.get('/healthz').expect(200, { status: 'up' });
    await anyone.get('/readyz').expect(200, { status: 'up' });
    await anyone.get('/mcp/api/tools').expect(401);
    await server.api('mcpc_wrong').get('/tools').expect(401);
  });

  it('is ready for OAuth sign-ins', async () => {
    await register('signed', { oauthEnabled: true });
    const metadata = await admin()
      .get('/mcp-servers/signed/oauth/client-metadata.json')
      .expect(200);
    expect(metadata.body.redirect_uris).toEqual([
      `${server.url}/mcp/api/mcp-servers/signed/oauth/callback`,
    ]);
  });

  it('refuses a second server on the same folder', async () => {
    const { code, stderr } = await run('serve');
    expect(code).toBe(1);
    expect(stderr).toMatch(/^error: The embedded database in .* is in use by another process.*\n$/);
  });
});

describe('while the server runs', () => {
  it('makes, lists and revokes keys, and ends the streams of a revoked one', async () => {
    const { id, key } = await json('keys create --tenant acme --user ada --role Reader');
    const me = await supertest(server.url).get('/mcp/api/me').set('x-api-key', key).expect(200);
    expect(me.body).toEqual({ tenantId: 'acme', userId: 'ada', role: 'reader' });
    const headers = { authorization: `Bearer ${key}` };
    const stream = await fetch(`${server.url}/mcp/api/events`, { headers });
    const ended = stream.text().catch(() => 'cut off');

    const listed = await run('keys list --tenant acme');
    expect(listed.stdout.trim().split('\n')).toEqual([
      expect.any(String),
      expect.stringContaining(id),
    ]);
    expect(listed.stdout).not.toContain(key);

    expect(await run(`keys revoke ${key}`)).toMatchObject({ code: 0 });
    expect((await server.api(key).get('/me').expect(401)).body.detail).toContain('revoked');
    expect(await ended).toBe('cut off');

    const auditor = (await run('keys create --tenant acme --role admin')).stdout.trim();
    const audit = await server.api(auditor).get(`/audit?target=${id}`).expect(200);
    expect(audit.body.items).toMatchObject([{ action: 'key.revoked' }, { action: 'key.created' }]);

    expect(await run('tenants remove acme --yes')).toMatchObject({ code: 0 });
    await server.api(auditor).get('/me').expect(401);
  });

  it('confines a key to its toolset', async () => {
    await admin()
      .put('/toolsets/sums')
      .send({ tools: ['demo_add'] })
      .expect(200);
    const { key } = await json('keys create --toolset sums');
    expect((await server.api(key).get('/tools')).body).toMatchObject([{ name: 'demo_add' }]);
  });

  it("gives a key groups, which open a group's server to it", async () => {
    await register('ledger', { access: { groups: ['finance'] } });
    const member = await json('keys create --group ops --group finance --group ops');
    const outsider = await json('keys create --group ops');
    await server.api(member.key).get('/mcp-servers/ledger').expect(200);
    await server.api(outsider.key).get('/mcp-servers/ledger').expect(404);
    expect((await run('keys list')).stdout).toMatch(new RegExp(`${member.id}.* ops, finance  `));
    await admin().delete('/mcp-servers/ledger').expect(204);
  });

  it('imports and exports, and reads a secret from its mounted file', async () => {
    const crm = { url: remote.url, headers: { 'X-Api-Key': 'planted' } };
    await writeFile(
      path('mcp.json'),
      JSON.stringify({ servers: { crm, local: { command: 'x' } } }),
    );
    expect(await run('import mcp.json --dry-run --strict')).toMatchObject({ code: 1 });
    const { code, stdout } = await run('import mcp.json');
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /^added +crm.*\n +Set Tracon__McpSecrets__CrmXApiKey to .*\nskipped +local/,
    );

    await writeFile(path('secrets', 'Tracon__McpSecrets__CrmXApiKey'), 'mounted\n');
    await admin().post('/mcp-servers/crm/refresh').expect(200);
    expect(remote.requests.map(({ headers }) => headers['x-api-key'])).toContain('mounted');

    const report = await run('import - --json', (await run('export')).stdout);
    const outcomes = JSON.parse(report.stdout).entries.map((entry: any) => entry.outcome);
    expect(outcomes).toEqual(['unchanged', 'unchanged', 'unchanged']);
  });

  it('shows metrics without any name that a tenant chose', async () => {
    await register('payroll');
    await admin().post('/tools/payroll_confidential/call').expect(200);
    const { text } = await supertest(server.url).get('/metrics').expect(200);
    expect(text).toContain('mcp_client_operation_duration_count{mcp_method_name="tools/call"} 2');
    expect(text).not.toMatch(/payroll|confidential|default|demo/);
  });

  it.each([
    ['keys revoke nothing', 1, 'no such key'],
    ['keys create --role admin --toolset sums', 1, 'must be reader or agent'],
    ['import absent.json', 1, 'Cannot read absent.json'],
    ['import .env', 1, 'at line 1, column'],
    ['copy --to postgres://127.0.0.1/unused', 1, 'in use by another process'],
  ])('`%s` fails in one line', async (line, code, message) => {
    const stderr = expect.stringMatching(`^error: .*${message}.*\n$`);
    expect(await run(line)).toEqual({ code, stdout: '', stderr });
  });

  it('answers at the gateway as its router would', async () => {
    await register('direct');
    onTestFinished(() =>
      admin()
        .delete('/mcp-servers/direct')
        .then(() => {}),
    );
    const reader = (await json('keys create --role reader')).key;
    const call = (name: string, text = '') =>
      JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: { text } },
      });
    const cases: [number, string, string, object?][] = [
      [200, '', call('direct_confidential')],
      [200, '', call('direct_confidential', 'large'.repeat(50_000))],
      [200, '/servers/direct?maxOutputBytes=500', call('confidential')],
      [404, '/toolsets/none', call('confidential')],
      [400, '', '{'],
      [401, '', '{}', { authorization: 'Bearer wrong' }],
      [403, '', '{}', { authorization: `Bearer ${reader}` }],
      [403, '', '{}', { origin: 'https://elsewhere.example' }],
    ];
    for (const [status, path, body, headers] of cases) {
      // The router ignores case, and the way around it does not.
      const [direct, routed] = await Promise.all(
        ['gateway', 'Gateway'].map(async (word) => {
          const sent = { authorization: `Bearer ${adminKey}`, ...headers };
          const answer = await supertest(server.url)
            .post(`/mcp/${word}${path}`)
            .set(sent)
            .send(body);
          return { status: answer.status, text: answer.text };
        }),
      );
      expect(direct).toEqual({ ...routed, status });
      expect(routed.status).toBe(status);
    }
  });
});

describe('stopping and starting again', () => {
  it('finishes a call in flight on SIGTERM', async () => {
    const call = admin().post('/tools/payroll_slow/call').then();
    await expect.poll(() => finishSlowCall).toBeDefined();
    const exited = server.stop();
    await expect.poll(async () => (await supertest(server.url).get('/readyz')).status).toBe(503);
    finishSlowCall('done');
    expect((await call).body.result.content).toEqual([{ type: 'text', text: 'done' }]);
    expect(await exited).toMatchObject({ code: 0, stderr: '' });
  });

  it('keeps its data and its key file, and prints no admin key again', async () => {
    const keyFile = await readFile(path('data/encryption.key'), 'utf8');
    server = await startStandalone(workspace, ['--demo']);
    expect(server.output.stdout).not.toContain(adminKey);
    expect(await readFile(path('data/encryption.key'), 'utf8')).toBe(keyFile);
    const calls = await admin().get('/calls?tool=payroll_slow').expect(200);
    expect(calls.body.items).toMatchObject([{ outcome: 'ok' }]);
    expect((await admin().get('/mcp-servers/demo')).body.version).toBe(1);
    expect((await pasteDemoCommands()).status).toBe('completed');
    expect((await admin().post('/mcp-servers/sample-shop/refresh')).body).toMatchObject({
      toolCount: 1,
    });
  });

  it('runs commands by itself after the server is killed, two at once', async () => {
    await server.stop('SIGKILL');
    const [made, listed] = await Promise.all([json('keys create'), json('keys list')]);
    expect(made).toMatchObject({ role: 'agent', tenantId: 'default' });
    expect(listed[0]).toMatchObject({ userId: 'admin', endsWith: adminKey.slice(-4) });
  });

  it('ends with the shell that `npm start` runs it in', async () => {
    const npm = { npm_lifecycle_event: 'start', npm_package_name: 'nestjs-mcp-catalog' };
    // The last command keeps any shell from replacing itself with the server.
    const args = ['-c', '"$0" "$1"; exit', process.execPath, await buildCommand()];
    const shell = spawn('sh', args, { cwd: workspace.cwd, env: { ...workspace.env, ...npm } });
    onTestFinished(() => void shell.kill());
    let output = '';
    shell.stdout.on('data', (text) => (output += text));
    await expect.poll(() => output, { timeout: 170_000 }).toContain('npm start -- keys create');
    shell.kill('SIGTERM');
    await once(shell, 'close');
    expect(output).toContain('Stopping once the calls in flight have finished.');
  });

  it.skipIf(!POSTGRES_URL)('moves to PostgreSQL', async () => {
    const database = await createDatabase();
    onTestFinished(() => server.stop().then(database.drop));
    workspace.env = { PORT: '0', DATABASE_URL: database.options.url! };
    expect(await run('copy')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('encryption.key'),
    });
    workspace.env.Tracon__Mcp__SecretStore = 'database';
    server = await startStandalone(workspace);
    expect(server.key).toBeUndefined();
    await admin().post('/tools/payroll_confidential/call').expect(200);
  });
});
