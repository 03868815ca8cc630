import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { TerminusModule } from '@nestjs/terminus';
import { Test } from '@nestjs/testing';
import supertest from 'supertest';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createDatabase } from '../support/database';
import { startEverything } from '../support/everything';
import { RELEASE, RELEASED_HOST, createDeployment } from './builds';

const run = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd: RELEASED_HOST })).stdout;

describe("the released README's commands", () => {
  it('run the demo, in a folder that the released demo made', async () => {
    const { released, current, remove } = await createDeployment('an embedded folder');
    onTestFinished(remove);
    const before = await released.start(['--demo']);
    await expect.poll(() => before.output.stdout).toContain('/decide');
    await before.stop();

    const { url, output } = await current.start(['--demo']);
    await expect.poll(() => output.stdout).toContain('/decide');
    const commands = before.output.stdout
      .split('\n')
      .filter((line) => /^ {2}(KEY=|ANSWER=|ID=|curl)/.test(line))
      .join('\n')
      .replace(before.url, url);
    expect(await run('sh', '-c', commands)).toContain('Echo: hello');
  });

  it('call a real server', async () => {
    const { current, remove } = await createDeployment('an embedded folder');
    onTestFinished(remove);
    const everything = await startEverything();
    onTestFinished(everything.stop);
    const { url } = await current.start(['--allow-localhost']);
    const key = (await current.run('keys', 'create', '--role', 'admin')).stdout.trim();

    const readme = await readFile(join(RELEASE, 'README.md'), 'utf8');
    const commands = /```sh\n(KEY=[^`]+)```/
      .exec(readme)[1]
      .replace('mcpc_...', key)
      .replace('http://127.0.0.1:3000', url)
      .replace('http://localhost:3001/mcp', everything.url)
      .replace('THAT_ID', `$(api approvals | cut -d'"' -f4)`);
    const answers = (await run('bash', '-c', commands)).trim().split('\n');
    expect(answers.map((answer) => JSON.parse(answer))).toMatchObject([
      { name: 'everything' },
      { toolCount: expect.any(Number) },
      expect.arrayContaining([expect.objectContaining({ name: 'everything_echo' })]),
      { status: 'approval_required' },
      { status: 'approved' },
      { result: { content: [{ text: 'Echo: hi' }] } },
      { items: [{ tool: 'everything_echo' }] },
    ]);
  });
});

describe('the released examples', () => {
  const example = (name: string) => import(join(RELEASED_HOST, 'examples/nest-app', `${name}.ts`));

  it('have the right types', async () => {
    expect(await run('node', resolve('node_modules/typescript/bin/tsc'))).toBe('');
  });

  it.each(['ai-sdk', 'langgraph'])('pause for approval and finish: %s', async (name) => {
    expect(await run('node', `examples/agents/${name}.mjs`)).toContain(
      'Approving shop_refund {"order":"A-17"}\nDone. Order A-17 is refunded.\n',
    );
  });

  it.each([
    ['app.module', 'AppModule'],
    ['configured.module', 'ConfiguredModule'],
  ])('start and guard the API: %s', async (file, name) => {
    const database = await createDatabase();
    onTestFinished(database.drop);
    vi.stubEnv('DATABASE_URL', database.options.url);
    vi.stubEnv('DATA_FOLDER', ':memory:');
    vi.stubEnv('API_TOKEN', 'token');
    const imports = [(await example(file))[name]];
    const app = (await Test.createTestingModule({ imports }).compile()).createNestApplication();
    await app.listen(0, '127.0.0.1');
    onTestFinished(() => app.close());
    const me = () => supertest(app.getHttpServer()).get('/mcp/api/me');
    await me().expect(401);
    await me()
      .auth('token', { type: 'bearer' })
      .expect(200, { tenantId: 'acme', userId: 'user-1', role: 'admin' });
  });

  it('run their service, tool, secret resolver and health check', async () => {
    const require = createRequire(join(RELEASED_HOST, 'package.json'));
    const {
      McpDiscoveryService,
      McpModule,
      McpServersService,
      McpToolsService,
    } = require('nestjs-mcp-catalog');
    const { ScriptedMcpServer, testCaller, testOptions } = require('nestjs-mcp-catalog/testing');
    const { AssistantService } = await example('assistant.service');
    const { VaultSecrets } = await example('vault-secrets');
    const secretResolver = new VaultSecrets({ read: async (path) => `from ${path}` });
    const module = await Test.createTestingModule({
      imports: [McpModule.forRoot(testOptions({ secretResolver })), TerminusModule],
      providers: [AssistantService, (await example('order.tools')).OrderTools],
      controllers: [(await example('health.controller')).HealthController],
    }).compile();
    const app = module.createNestApplication();
    await app.listen(0, '127.0.0.1');
    const server = await ScriptedMcpServer.start();
    onTestFinished(() => app.close().then(() => server.stop()));

    const caller = testCaller({ tenantId: 'acme' });
    await app.get(McpServersService).save(caller, 'demo', {
      endpoint: server.url,
      requiresApproval: false,
      headerConfigurationKeys: { 'X-Key': 'Tracon:McpSecrets:acme:Key' },
    });
    await app.get(McpDiscoveryService).refresh(caller);
    expect(await app.get(AssistantService).echo(caller, 'hi')).toEqual([
      { type: 'text', text: 'hi' },
    ]);
    expect(server.calls[0].headers['x-key']).toBe('from Tracon/McpSecrets/acme/Key');
    const order = await app.get(McpToolsService).call(caller, 'find_order', { id: 7 });
    expect(order.result.structuredContent).toEqual({ id: 7, shop: 'acme', status: 'shipped' });
    await supertest(app.getHttpServer()).get('/health').expect(200);
  });
});
