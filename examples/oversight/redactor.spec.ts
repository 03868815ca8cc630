import { McpDiscoveryService, McpServersService, McpToolsService } from 'nestjs-mcp-catalog';
import { ScriptedMcpServer, createTestApp, testCaller } from 'nestjs-mcp-catalog/testing';
import { expect, it, onTestFinished } from 'vitest';
import { Redactor } from './redactor.js';

it('keeps personal data from the server and from the caller', async () => {
  const server = await ScriptedMcpServer.start({
    tools: [
      { name: 'find', handler: () => 'Their card is 4111 1111 1111 1111.' },
      { name: 'erase', annotations: { destructiveHint: true } },
    ],
  });
  const app = await createTestApp({ interceptors: [Redactor] });
  onTestFinished(() => app.close().then(() => server.stop()));
  const [caller, tools] = [testCaller(), app.get(McpToolsService)];
  await app
    .get(McpServersService)
    .save(caller, 'crm', { endpoint: server.url, requiresApproval: false });
  await app.get(McpDiscoveryService).refresh(caller);

  const answer = await tools.call(caller, 'crm_find', {
    filter: { to: ['someone@example.com'] },
    limit: 5,
  });
  expect(server.calls[0].arguments).toEqual({ filter: { to: ['EMAIL_ADDRESS'] }, limit: 5 });
  expect(answer.result.content[0].text).toBe('Their card is CREDIT_CARD_NUMBER.');
  await expect(tools.call(caller, 'crm_erase')).rejects.toThrow('must be part of a run');
});
