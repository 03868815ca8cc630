import { afterAll, beforeAll, expect, it } from 'vitest';
import { McpResourcesService } from '../../src';
import { type TestApp, startApp, startServer } from '../support/app';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

const review = {
  name: 'code/review',
  arguments: [{ name: 'file', required: true }, { name: 'tone' }],
};

it.each(['legacy', 'modern'] as const)('lists and fills in prompts in the %s era', async (era) => {
  const tenant = app.tenant();
  await tenant.register('docs', await startServer({ era, prompts: [review, { name: 7 } as any] }));
  const agent = tenant.as('agent');
  const get = (name: string, args?: object) =>
    agent.post(`/mcp-servers/docs/prompts/${encodeURIComponent(name)}`).send({ arguments: args });

  await agent.get('/mcp-servers/docs/prompts').expect(200, [review]);
  expect((await get(review.name, { file: 'a.ts' }).expect(200)).body.messages).toEqual([
    { role: 'user', content: { type: 'text', text: '{"file":"a.ts"}' } },
  ]);
  expect((await get(review.name).expect(400)).body.errors).toEqual([
    { field: 'arguments.file', message: 'is required' },
  ]);
  await get(review.name, { file: 7 }).expect(400);
  await get('other').expect(404);
  await tenant.as('reader').get('/mcp-servers/docs/prompts').expect(403);

  await tenant.admin.patch('/mcp-servers/docs').send({ enabled: false }).expect(200);
  await get(review.name, { file: 'a.ts' }).expect(409);
});

it('completes the arguments of listed prompts, with nothing from a server that cannot', async () => {
  const tenant = app.tenant();
  const methods = {
    'completion/complete': ({ argument }: any) => ({
      completion: { values: [`${argument.value}.ts`] },
    }),
  };
  await tenant.register('able', await startServer({ prompts: [review], methods }));
  await tenant.register('unable', await startServer({ prompts: [review] }));
  const complete = (server: string, name: string) =>
    app.get(McpResourcesService).complete(tenant.caller('agent'), server, {
      ref: { type: 'ref/prompt', name },
      argument: { name: 'file', value: 'a' },
    });

  expect((await complete('able', review.name)).completion.values).toEqual(['a.ts']);
  expect((await complete('unable', review.name)).completion.values).toEqual([]);
  await expect(complete('able', 'other')).rejects.toMatchObject({ code: 'not_found' });
});
