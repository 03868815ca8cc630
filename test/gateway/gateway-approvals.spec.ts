import { setTimeout as sleep } from 'node:timers/promises';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startServer } from '../support/app';
import { type Cluster, ERAS, ERA_PAIRS, connect, startCluster, textOf } from '../support/gateway';

const YES = { action: 'accept', content: { approve: true } };
const PAY = { name: 'pay', handler: () => 'Paid.' };

describe.each([0, 1000])('with gatewayApprovalWait %i', (gatewayApprovalWait) => {
  let cluster: Cluster;
  beforeAll(async () => {
    const redactor = { before: (call) => ({ arguments: { ...call.arguments, card: '****' } }) };
    const approvalUrl = ({ id }) => `https://app.example.com/${id}`;
    cluster = await startCluster({ gatewayApprovalWait, interceptors: [redactor], approvalUrl });
  });
  afterAll(() => cluster.close());

  async function ide(
    era,
    answer,
    { approvers = 'Requester', script = { tools: [PAY] }, name } = {},
  ) {
    const tenant = cluster.app.tenant();
    const server = await startServer(script);
    await cluster.register(tenant, 'a', server, { requiresApproval: true, approvers });
    const asked = [];
    const onQuestion = (question) => (asked.push(question), answer(question, tenant, server));
    const { call, sdk } = await connect(era, cluster.url, tenant.caller('agent'), {
      onQuestion,
      name,
    });
    const approvals = async () => (await tenant.admin.get('/approvals?status=all')).body;
    return { tenant, sdk, server, call, asked, approvals };
  }

  describe.each(ERAS)('a %s client', (era) => {
    it('is shown the call as it will be sent, and approves it', async () => {
      const { server, call, asked, approvals } = await ide(era, () => YES);
      expect(textOf(await call('a_pay', { card: '4111', to: 'a\u202eb' }))).toBe('Paid.');
      expect(asked).toHaveLength(1);
      expect(asked[0].message).toMatch(
        /^Approval needed: run a_pay .*"card": "\*{4}".*"a\\u202eb"/s,
      );
      expect(server.calls).toHaveLength(1);
      expect(await approvals()).toMatchObject([{ status: 'used', decidedBy: 'agent' }]);
    });

    it.each([
      [{ action: 'decline' }, 'rejected', /rejected/],
      [{ action: 'accept', content: { approve: false } }, 'rejected', /rejected/],
      [{ action: 'cancel' }, 'pending', /pending.*https:..app.example.com/],
    ])('answers %j', async (answer, status, message) => {
      const { server, call, asked, approvals } = await ide(era, () => answer);
      expect(textOf(await call('a_pay'))).toMatch(message);
      expect([server.calls.length, asked.length]).toEqual([0, 1]);
      expect(await approvals()).toMatchObject([{ status }]);
    });

    it.each([
      [{ action: 'decline' }, 0, 'pending'],
      [{ action: 'decline' }, 2100, 'rejected'],
      [{ action: 'accept', content: { approve: false } }, 0, 'rejected'],
    ])('is Codex, and answers %j after %i ms', async (answer, delay, status) => {
      const name = 'codex-mcp-client';
      const { server, call, approvals } = await ide(era, () => sleep(delay, answer), { name });
      expect(textOf(await call('a_pay'))).toContain(status);
      expect(server.calls).toEqual([]);
      expect(await approvals()).toMatchObject([{ status }]);
    });

    it('is not asked what it may not decide, or what is too long to show', async () => {
      const [other, own] = [
        await ide(era, () => YES, { approvers: 'Operator' }),
        await ide(era, () => YES),
      ];
      expect(textOf(await other.call('a_pay'))).toContain('an operator must approve');
      expect(textOf(await own.call('a_pay', { text: 'x'.repeat(9000) }))).toContain('pending');
      expect([other.asked, own.asked]).toEqual([[], []]);
    });

    it('goes on when the call is decided elsewhere', async () => {
      const { call, approvals } = await ide(era, async ({ _meta }, tenant, server) => {
        const { id } = _meta['nestjs-mcp-catalog/approval'];
        await tenant.admin.post(`/approvals/${id}/decide`).send({ approved: true });
        // A legacy client never has to answer. A modern one's late answer only fetches the result.
        if (era === 'legacy') await new Promise(() => {});
        await expect.poll(() => server.calls).toHaveLength(1);
        return { action: 'decline' };
      });
      expect(textOf(await call('a_pay'))).toBe('Paid.');
      expect(await approvals()).toMatchObject([{ status: 'used', decidedBy: 'admin' }]);
    });
  });

  it("cancels a legacy client's question, and ends the call, when the request is withdrawn", async () => {
    const { tenant, sdk, server, call, approvals } = await ide('legacy', () => YES);
    let shown;
    sdk.setRequestHandler(
      ElicitRequestSchema,
      (_, { signal }) => new Promise(() => (shown = signal)),
    );
    const result = call('a_pay');
    await expect.poll(() => shown).toBeDefined();
    await tenant.admin.delete(`/approvals/${(await approvals())[0].id}`).expect(204);
    expect(textOf(await result)).toContain('withdrawn');
    await expect.poll(() => shown.aborted).toBe(true);
    expect(server.calls).toEqual([]);
  });

  it.each(ERA_PAIRS)(
    "marks a $server server's copy of our question for a $client client",
    async ({ client, server }) => {
      const pose = async (_, { elicit }) => (await elicit(asked[0])).action;
      const script = { era: server, tools: [{ name: 'pay', handler: pose }] };
      const { call, asked } = await ide(client, () => YES, { script });
      expect(textOf(await call('a_pay'))).toBe('accept');
      expect(asked[1].message).toMatch(/^The server "a" asks: Approval needed/);
      expect(asked[1]._meta?.['nestjs-mcp-catalog/approval']).toBeUndefined();
    },
  );
});
