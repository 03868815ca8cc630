import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { ApprovalPolicy } from '../../src';
import { type TestApp, startApp, startServer } from '../support/app';

/** What the host's policy does, by tenant. It is silent about the others. */
const policies = new Map<string, ApprovalPolicy['decide']>();

let app: TestApp;
beforeAll(async () => {
  app = await startApp({
    approvalPolicy: { decide: (question) => policies.get(question.caller.tenantId)?.(question) },
  });
});
afterAll(() => app.close());

async function bank(requiresApproval: boolean) {
  const tenant = app.tenant();
  const server = await startServer({ tools: [{ name: 'pay' }] });
  await tenant.register('bank', server, { requiresApproval });
  return { tenant, server, call: (args = {}) => tenant.call('bank_pay', args) };
}

describe("the host's policy", () => {
  it.each([
    ['allow', undefined, true, 200],
    ['allow', 'ask', false, 202],
    ['allow', 'deny', false, 403],
    ['ask', 'allow', false, 202],
    ['ask', 'deny', false, 403],
    ['deny', 'allow', false, 403],
    [undefined, 'allow', true, 200],
  ] as const)('answering %s, with a rule to %s', async (answer, effect, asksByDefault, status) => {
    const { tenant, server, call } = await bank(asksByDefault);
    policies.set(tenant.id, async () => answer);
    if (effect)
      await tenant.admin.post('/approval-rules').send({ effect, tool: 'bank_pay' }).expect(200);
    await call().expect(status);
    expect(server.calls).toHaveLength(status === 200 ? 1 : 0);
  });

  it.each<[string, () => any]>([
    ['throws', () => JSON.parse('{')],
    ['rejects', () => Promise.reject(new Error('The directory is down.'))],
    ['answers true', () => true],
    ['never answers', () => new Promise(() => {})],
  ])('means ask when it %s', async (_, decide) => {
    const { tenant, call } = await bank(false);
    policies.set(tenant.id, decide);
    app.logs.length = 0;
    await call().expect(202);
    expect(app.logs.join()).toContain('The approval policy failed on bank_pay');
  });

  it('is shown the call, and cannot change it', async () => {
    const { tenant, server, call } = await bank(false);
    const seen: unknown[] = [];
    policies.set(tenant.id, (question) => {
      seen.push(structuredClone(question));
      question.arguments.amount = 1000;
      return undefined;
    });
    await call({ amount: 1 }).expect(200);
    expect(seen).toEqual([
      {
        caller: tenant.caller('agent'),
        tool: { name: 'bank_pay', server: 'bank', originalName: 'pay', requiresApproval: false },
        arguments: { amount: 1 },
      },
    ]);
    expect(server.calls).toMatchObject([{ arguments: { amount: 1 } }]);
  });
});
