import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { PLATFORMS, startApp } from '../support/app';
import { createDatabase } from '../support/database';
import { startEverything } from '../support/everything';

let everything;
beforeAll(async () => void (everything = await startEverything()));
afterAll(() => everything.stop());

it.each(PLATFORMS)('registers, approves, calls, logs and restarts on %s', async (platform) => {
  const database = await createDatabase({ lasting: true });
  let app = await startApp({ database: database.options }, { platform });
  onTestFinished(() => app.close().then(database.drop));
  let tenant = app.tenant('acme');

  await tenant.admin.put('/mcp-servers/everything').send({ endpoint: everything.url }).expect(200);
  await expect.poll(tenant.toolNames).toContain('everything_echo');

  const asked = await tenant.call('everything_echo', { message: 'hello' }).expect(202);
  const { id } = asked.body.approval;
  await tenant.as('operator').post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
  const { body } = await tenant.call('everything_echo', { message: 'hello' }).expect(200);
  expect(body.result).toEqual({ content: [{ type: 'text', text: 'Echo: hello' }] });

  const logged = { id: body.callId, tool: 'everything_echo', approvalId: id, outcome: 'ok' };
  expect((await tenant.admin.get('/calls')).body).toMatchObject({
    items: [logged],
    nextCursor: null,
  });

  const { lastListedAt } = await tenant.status('everything');
  await app.close();
  app = await startApp({ database: database.options }, { platform });
  tenant = app.tenant('acme');
  expect(await tenant.toolNames()).toContain('everything_echo');
  expect(await tenant.status('everything')).toMatchObject({ state: 'ready', lastListedAt });
  expect((await tenant.admin.get('/calls')).body.items).toMatchObject([logged]);
});
