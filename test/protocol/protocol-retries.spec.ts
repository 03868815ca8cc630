import { describe, expect, it, vi } from 'vitest';
import { MAX_LINK_ROUNDS } from '../../src/remote/connections/sessions/required-links';
import { connect } from '../support/gateway';
import { onNext, received, useRemotes } from '../support/remote';

const { remote } = useRemotes();

describe('a server that answers -32020', () => {
  const mismatch = { code: -32020, message: 'Header mismatch' };
  const locate = (marks = {}) => ({
    name: 'locate',
    inputSchema: { type: 'object', properties: { region: { type: 'string', ...marks } } },
  });

  async function changed(isPinned = false) {
    const registered = await remote({ era: 'modern', tools: [locate()] });
    const { server, tenant, call } = registered;
    if (isPinned) await tenant.admin.patch('/mcp-servers/s').send({ pinTools: true }).expect(200);
    await call('locate', { region: 'eu' });
    server.setTools([locate({ 'x-mcp-header': 'Region' })]);
    server.intercept((exchange) => {
      const { message, request } = exchange;
      const isBad = message?.method === 'tools/call' && !request.headers['mcp-param-region'];
      if (isBad) exchange.refuse(400, mismatch);
      return isBad;
    });
    return registered;
  }

  it('is listed again, and gets the headers that it now wants', async () => {
    const { server, tenant, call } = await changed();
    expect(await call('locate', { region: 'eu' })).toBe('{"region":"eu"}');
    expect(server.calls).toHaveLength(2);
    await expect.poll(async () => (await tenant.admin.get('/tools')).text).toContain('Region');
  });

  it('does not get a pinned tool under its new definition', async () => {
    const { server, call } = await changed(true);
    await expect(call('locate', { region: 'eu' })).rejects.toMatchObject({
      code: 'tool_not_found',
    });
    expect(server.calls).toHaveLength(1);
  });

  it('gets only one more try', async () => {
    const { server, call } = await remote({ era: 'modern', tools: [locate()] });
    for (let n = 0; n < 3; n++) onNext(server, 'tools/call', (it) => it.refuse(400, mismatch));
    await expect(call('locate')).rejects.toMatchObject({ details: { remote: mismatch } });
    expect(received(server, 'tools/call')).toHaveLength(2);
  });
});

describe('a server that answers -32042', () => {
  const link = {
    mode: 'url',
    url: 'https://a.example/go?x=1',
    message: 'Sign in',
    elicitationId: 'e',
  };

  async function needing(elicitations: object[] = [link]) {
    const state = { isDone: false };
    const handler = () => {
      if (state.isDone) return 'done';
      throw Object.assign(new Error('More is needed'), { code: -32042, data: { elicitations } });
    };
    const accept = vi.fn(async () => {
      state.isDone = true;
      return { action: 'accept' as const };
    });
    return { ...(await remote({ tools: [{ name: 't', handler }] })), accept };
  }

  it('has its link put to the caller, and then gets the call again', async () => {
    const { call, accept } = await needing();
    expect(await call('t', {}, { onElicitation: accept })).toBe('done');
    expect(accept.mock.calls).toEqual([[link, expect.anything(), undefined]]);
  });

  it.each([
    [undefined, 1],
    ['decline', 1],
    ['accept', 1 + MAX_LINK_ROUNDS],
  ] as const)('and stays unmet after %s has its link shown', async (action, sends) => {
    const { server, call } = await needing();
    const onElicitation = action && (async () => ({ action }));
    await expect(call('t', {}, { onElicitation })).rejects.toThrow(link.url);
    expect(server.calls).toHaveLength(sends);
  });

  it('has no link shown that is not a web address', async () => {
    const { call, accept } = await needing([{ ...link, url: 'javascript:alert(1)' }]);
    await expect(call('t', {}, { onElicitation: accept })).rejects.toThrow('More is needed');
    expect(accept).not.toHaveBeenCalled();
  });

  it.each(['legacy', 'modern'] as const)("reaches the gateway's %s clients", async (era) => {
    const { app, tenant, accept } = await needing();
    const url = `${app.url}/mcp/gateway`;
    const mute = await connect(era, url, tenant.caller());
    const failure = await mute.sdk.callTool({ name: 's_t' }).catch((error: Error) => error);
    expect(JSON.stringify([failure, failure.message])).toContain(link.url);
    const { sdk } = await connect(era, url, tenant.caller(), { onQuestion: accept });
    expect(await sdk.callTool({ name: 's_t' })).toMatchObject({ content: [{ text: 'done' }] });
  });
});
