import { HttpAdapterHost } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import supertest from 'supertest';
import { expect, it, onTestFinished } from 'vitest';

it("can add middleware ahead of Nest's body parsers through HttpAdapterHost.init$", async () => {
  const useFactory = (host: HttpAdapterHost) =>
    host.init$.subscribe(() =>
      host.httpAdapter.use((request: { body?: unknown }, response: { json(body: object): void }) =>
        response.json({ isParsed: request.body !== undefined }),
      ),
    );
  const providers = [{ provide: 'reader', inject: [HttpAdapterHost], useFactory }];
  const app = (await Test.createTestingModule({ providers }).compile()).createNestApplication();
  onTestFinished(() => app.close());
  await app.listen(0, '127.0.0.1');

  const answer = await supertest(await app.getUrl())
    .post('/')
    .send({ some: 'body' });
  expect(answer.body).toEqual({ isParsed: false });
});
