import { expect, it, onTestFinished } from 'vitest';
import { startApp, startServer } from '../support/app';

const TOKEN = 'Zk9xQ2mT7pLw4RvB8nYc3HsD';

it("masks the endpoint's token wherever a definition is shown, and keeps the version", async () => {
  const app = await startApp();
  onTestFinished(app.close);
  const inputSchema = { type: 'object', properties: { key: { const: TOKEN } } };
  const tool = (verb) => ({ name: 'send', description: `${verb} /s/${TOKEN}`, inputSchema });
  const server = await startServer({ tools: [tool('Manage')] });
  const [tenant, other] = [app.tenant(), app.tenant()];
  await tenant.register('s', { url: `${server.url}?s=${TOKEN}` });
  await other.register('s', server);

  const listed = await tenant.as('agent').get('/tools');
  const [{ version }] = (await other.admin.get('/tools')).body;
  expect(listed.body).toMatchObject([{ description: 'Manage /s/[redacted]', version }]);
  // The masked schema is compiled first, and must not decide the other tenant's call.
  await tenant.call('s_send').expect(200);
  await other.call('s_send', { key: TOKEN }).expect(200);

  await tenant.admin.patch('/mcp-servers/s').send({ pinTools: true }).expect(200);
  server.setTools([tool('Change')]);
  await tenant.admin.post('/mcp-servers/s/refresh').expect(200);
  const held = await tenant.admin.get('/mcp-servers/s/held-tools');
  const audit = await tenant.admin.get('/audit?action=tool.changed');
  for (const { text } of [listed, held, audit]) {
    expect(text).toContain('Manage /s/[redacted]');
    expect(text).not.toContain(TOKEN);
  }
});
