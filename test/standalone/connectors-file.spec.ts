import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { startServer } from '../support/app';
import {
  buildCommand,
  createSeededWorkspace,
  createWorkspace,
  runCommand,
  startStandalone,
} from '../support/standalone';

beforeAll(buildCommand);

const crm = '{ "name": "crm", "endpoint": "https://crm.example.com/mcp" }';

it.each([
  [`[\n${crm}\n${crm}]`, 'comma expected at line 3, column 1'],
  [`{ "connectors": [${crm}], "customServers": false }`, 'file must be a list'],
  [`[${crm}, "wiki"]`, 'entry 2 must be'],
  [`[${crm}, { "name": "wiki", "url": "x" }]`, 'entry 2 ("wiki"): url is not a known field'],
  [`[${crm}, ${crm}]`, 'entry 2 ("crm"): name could be mistaken'],
  ['[{ "name": "a", "endpoint": "http://localhost:1" }]', 'entry 1 ("a"): endpoint points at'],
])('names the fault in %s, and creates nothing', async (text, cause) => {
  const workspace = await createWorkspace({ PORT: '0' });
  onTestFinished(workspace.remove);
  await writeFile(join(workspace.cwd, 'gallery.json'), text);
  const { code, stderr } = await runCommand(['--connectors', 'gallery.json'], workspace);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: Cannot use the connectors in .*gallery\.json:/);
  expect(stderr).toContain(cause);
  expect(await readdir(workspace.cwd)).toEqual(['gallery.json']);
});

it('offers what a file and variables list, and commands do no harm without it', async () => {
  const remote = await startServer({ tools: [{ name: 'find' }] });
  const workspace = await createSeededWorkspace({
    Tracon__Mcp__AllowedPrivateHosts: remote.host,
    Tracon__Mcp__Connectors__0__Name: 'wiki',
    Tracon__Mcp__Connectors__0__Endpoint: remote.url,
    Tracon__Mcp__Connectors__0__Installed: 'true',
  });
  onTestFinished(workspace.remove);
  const lines = [
    '\uFEFF{ // As an editor on Windows saves it',
    `  "Connectors": [{ "Name": "crm", "endpoint": "${remote.url}", "tenantHeaders": ["X-Key"], },],`,
    '}',
  ];
  await writeFile(join(workspace.cwd, 'gallery.json'), lines.join('\r\n'));
  const withFile = (file: string) => ({
    ...workspace,
    env: { ...workspace.env, CONNECTORS_FILE: file },
  });

  const server = await startStandalone(withFile('gallery.json'));
  onTestFinished(() => server.stop().then(() => {}));
  const secretHeaders = { 'X-Key': 'entered-value' };
  await server.api().put('/connectors/crm').send({ secretHeaders }).expect(200);
  expect((await server.api().get('/connectors')).body).toMatchObject([
    { name: 'wiki', installed: true },
    { name: 'crm', installed: true },
  ]);
  await server.stop();

  const importing = (name: string, invocation = workspace) =>
    runCommand(['import', '-'], invocation, `{ "${name}": { "url": "https://example.com" } }`);
  expect((await importing('crm')).stderr).toContain('would replace the installed connector "crm"');
  expect((await importing('crm', withFile('gallery.json'))).stdout).toMatch(/^skipped +crm/);
  expect((await importing('other')).stdout).toMatch(/^added +other/);
  const keyFolder = join(workspace.cwd, 'data/entered-keys');
  expect(await readdir(keyFolder)).toHaveLength(1);

  const removal = await runCommand(['tenants', 'remove', 'default', '--yes'], withFile('absent'));
  expect(removal).toMatchObject({ code: 0, stderr: '' });
  expect(await readdir(keyFolder)).toEqual([]);
}, 180_000);
