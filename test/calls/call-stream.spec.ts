import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { McpToolsService } from '../../src';
import { PLATFORMS, type TestApp, startApp, startServer } from '../support/app';
import { streamCall } from '../support/call-stream';
import { POSTGRES_URL, createDatabase } from '../support/database';

const question = {
  message: 'Which city?',
  requestedSchema: { type: 'object', properties: { city: { type: 'string' } } },
};
const tools = [
  {
    name: 'work',
    handler({ fail }, { progress }) {
      progress(1, 2, 'half\nevent: result');
      if (fail) throw Object.assign(new Error('It broke'), { code: -32000 });
      return 'done';
    },
  },
  { name: 'ask', handler: async (_, { elicit }) => JSON.stringify(await elicit(question)) },
];
const answer = { action: 'accept', content: { city: 'Planted City' } };

const resultOf = async (stream) =>
  JSON.parse((await stream.all()).at(-1)[1].result.content[0].text);

describe.each(PLATFORMS)('a streamed call on %s', (platform) => {
  let app: TestApp;
  beforeAll(async () => void (app = await startApp({}, { platform })));
  afterAll(() => app.close());

  async function tenantWith(script = {}, fields = {}) {
    const tenant = app.tenant();
    await tenant.register('s', await startServer({ tools, ...script }), fields);
    return tenant;
  }

  it("cancels a question whose answer from a host's hook misses the schema", async () => {
    const tenant = await tenantWith();
    const onElicitation = async () => ({ action: 'accept', content: { city: 5 } }) as const;
    const { result } = await app
      .get(McpToolsService)
      .call(tenant.caller(), 's_ask', {}, { onElicitation });
    expect(result.content).toEqual([{ type: 'text', text: '{"action":"cancel"}' }]);
    await expect
      .poll(async () => (await tenant.admin.get('/calls')).body.items[0]?.warning)
      .toContain('content.city must be string');
  });

  it('sends progress, then the result or the error', async () => {
    const tenant = await tenantWith();
    expect(await (await streamCall(app, tenant, 's_work')).all()).toMatchObject([
      ['progress', { progress: 1, total: 2, message: 'half\nevent: result' }],
      ['result', { status: 'completed' }],
    ]);
    const failing = await streamCall(app, tenant, 's_work', { arguments: { fail: true } });
    expect((await failing.all())[1]).toMatchObject([
      'error',
      { status: 502, code: 'server_failed' },
    ]);
    expect((await streamCall(app, tenant, 's_missing')).status).toBe(404);
  });

  it('tells of the approval that it waits for', async () => {
    const tenant = await tenantWith({}, { requiresApproval: true });
    const stream = await streamCall(app, tenant, 's_work', { waitForApproval: true });
    const { id } = await stream.first();
    await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true }).expect(200);
    expect((await stream.all()).map(([event]) => event)).toEqual([
      'approval',
      'progress',
      'result',
    ]);
  });

  it.each(['legacy', 'modern'])(
    "lets only its own user answer a %s server's question",
    async (era) => {
      const tenant = await tenantWith({ era });
      const stream = await streamCall(app, tenant, 's_ask', { elicitation: true });
      const asked = await stream.first();
      expect(asked.question).toMatchObject(question);

      const path = `/elicitations/${asked.id}`;
      const strangers = [tenant.admin, app.tenant().as('agent')];
      await Promise.all(strangers.map((api) => api.post(path).send(answer).expect(404)));
      await tenant.as('agent').post(path).send({ action: 'maybe' }).expect(400);
      const wrong = await tenant
        .as('agent')
        .post(path)
        .send({ action: 'accept', content: { city: 5 } })
        .expect(400);
      expect(wrong.body.errors).toEqual([{ field: 'content.city', message: 'must be string' }]);
      await tenant.as('agent').post(path).send(answer).expect(204);
      expect(await resultOf(stream)).toEqual(answer);
    },
  );

  it('declines a question at once unless the caller offered to answer', async () => {
    const tenant = await tenantWith();
    expect(await resultOf(await streamCall(app, tenant, 's_ask'))).toEqual({ action: 'decline' });
    await tenant.as('agent').post('/tools/s_ask/call').send({ elicitation: true }).expect(400);
  });
});

it('cancels an open question at shutdown, and lets its call finish', async () => {
  const app = await startApp();
  const tenant = app.tenant();
  await tenant.register('s', await startServer({ tools }));
  const stream = await streamCall(app, tenant, 's_ask', { elicitation: true });
  await stream.first();
  const [answered] = await Promise.all([resultOf(stream), app.close()]);
  expect(answered).toEqual({ action: 'cancel' });
});

it.skipIf(!POSTGRES_URL)(
  'takes an answer on another replica, and stores it only sealed',
  async () => {
    const database = await createDatabase();
    const [asking, other] = await Promise.all(
      [1, 2].map(() => startApp({ database: database.options })),
    );
    onTestFinished(() => Promise.all([asking.close(), other.close()]).then(database.drop));
    const tenant = asking.tenant();
    await tenant.register('s', await startServer({ tools }));

    const stream = await streamCall(asking, tenant, 's_ask', { elicitation: true });
    const { id } = await stream.first();
    const reply = (body: object) =>
      other.tenant(tenant.id).as('agent').post(`/elicitations/${id}`).send(body);
    await reply({ action: 'accept', content: { city: 5 } }).expect(400);
    await reply(answer).expect(204);
    expect(await resultOf(stream)).toEqual(answer);
    expect(await other.dump()).not.toContain('Planted');
  },
);
