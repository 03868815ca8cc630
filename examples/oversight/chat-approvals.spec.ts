import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { Test } from '@nestjs/testing';
import {
  McpApprovalsService,
  McpModule,
  McpServersService,
  McpToolsService,
  McpWebhooksService,
} from 'nestjs-mcp-catalog';
import { ScriptedMcpServer, testCaller, testOptions } from 'nestjs-mcp-catalog/testing';
import request from 'supertest';
import { Webhook } from 'standardwebhooks';
import { expect, it, onTestFinished } from 'vitest';
import { ChatApprovalsController, ChatSettings } from './chat-approvals.controller.js';

const newKey = () => randomBytes(32).toString('base64');

/** A chat tool that keeps each message under its id. */
async function startMockChat() {
  const messages = new Map<string, unknown>();
  const server = createServer((incoming, response) => {
    void json(incoming).then((message) => {
      messages.set(incoming.url!.slice(1), message);
      response.end();
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { messages, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

it('lets an operator approve a call from the chat', async () => {
  const chat = await startMockChat();
  const ann = testCaller({ userId: 'ann', role: 'agent' });
  const settings: ChatSettings = {
    tenantId: ann.tenantId,
    messagesUrl: chat.url,
    webhookSecret: '',
    chatSecret: newKey(),
    callers: new Map([
      ['@ann', ann],
      ['@olga', testCaller({ userId: 'olga', role: 'operator' })],
    ]),
  };
  const module = await Test.createTestingModule({
    imports: [McpModule.forRoot(testOptions({ encryptionKeys: [newKey()] }))],
    controllers: [ChatApprovalsController],
    providers: [{ provide: ChatSettings, useValue: settings }],
  }).compile();
  const app = module.createNestApplication({ rawBody: true, forceCloseConnections: true });
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  const shop = await ScriptedMcpServer.start({
    tools: [{ name: 'refund', handler: () => 'Done' }],
  });
  onTestFinished(() => app.close().then(() => shop.stop()));

  const admin = testCaller();
  await app.get(McpServersService).save(admin, 'shop', { endpoint: shop.url });
  await expect.poll(() => app.get(McpToolsService).list(admin)).toHaveLength(1);
  const webhook = { url: `${url}/chat/events`, events: ['approval.*'] };
  settings.webhookSecret = (await app.get(McpWebhooksService).save(admin, 'chat', webhook)).secret!;

  // Ann may answer this one herself, so it is not posted.
  await app.get(McpServersService).update(admin, 'shop', { approvers: 'Requester' });
  const own = await app.get(McpToolsService).call(ann, 'shop_refund', { order: 6 });
  await app.get(McpApprovalsService).decide(ann, own.approval.id, { approved: false });
  await app.get(McpServersService).update(admin, 'shop', { approvers: 'Other' });

  const call = app
    .get(McpToolsService)
    .call(ann, 'shop_refund', { order: 7 }, { waitForApproval: true });
  const asks = 'ann asks to call shop_refund with {"order":7}';
  const shown = () => [...chat.messages.values()];
  await expect.poll(shown).toEqual([{ text: `${asks}: pending`, buttons: ['Approve', 'Reject'] }]);

  const press = (user: string, secret = settings.chatSecret) => {
    const [messageId] = chat.messages.keys();
    const [body, now] = [JSON.stringify({ messageId, user, button: 'Approve' }), new Date()];
    return request(url)
      .post('/chat/buttons')
      .type('json')
      .set('webhook-id', 'press')
      .set('webhook-timestamp', String(Math.floor(now.getTime() / 1000)))
      .set('webhook-signature', new Webhook(secret).sign('press', now, body))
      .send(body);
  };
  await press('@olga', newKey()).expect(401);
  await press('@ann').expect(403);
  expect(shop.calls).toEqual([]);
  await press('@olga').expect(201);

  expect(await call).toMatchObject({ status: 'completed' });
  await expect.poll(shown).toEqual([{ text: `${asks}: used`, buttons: [] }]);
});
