import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import type { McpElicitation, McpElicitationAnswer } from '../../src/core/common/mcp-types';
import type { ScriptedTool } from '../../src/testing/script';
import { DIALECTS, gate, useRemotes } from '../support/remote';

const CALL_TIMEOUT = 1500;
const { remote } = useRemotes({ toolCallTimeout: CALL_TIMEOUT });

const form = (message: string): McpElicitation => ({
  message,
  requestedSchema: {
    type: 'object',
    properties: { name: { type: 'string' }, seats: { type: 'integer', default: 2 } },
  },
});
const link = (url: string): McpElicitation => ({
  mode: 'url',
  message: 'Go',
  url,
  elicitationId: '1',
});
const accept = (name: string): McpElicitationAnswer => ({ action: 'accept', content: { name } });

/** Asks the question that it is given, and returns the answer. */
const ASK: ScriptedTool = {
  name: 'ask',
  handler: async ({ question }, { elicit }) =>
    JSON.stringify(await elicit(question as McpElicitation)),
};

async function asking(dialect: object, ...tools: ScriptedTool[]) {
  const registered = await remote({ ...dialect, tools: [ASK, ...tools] });
  const ask = async (question: McpElicitation, hooks?: Parameters<typeof registered.call>[2]) =>
    JSON.parse(await registered.call('ask', { question }, hooks));
  return { ...registered, ask };
}

describe.each(DIALECTS)('a question over %s', (_, dialect) => {
  it('reaches the caller, and the answer gets the defaults of the form', async () => {
    const { ask } = await asking(dialect);
    const onElicitation = vi.fn(async () => accept('Ada'));
    expect(await ask(form('Who?'), { onElicitation })).toEqual({
      action: 'accept',
      content: { name: 'Ada', seats: 2 },
    });
    expect(onElicitation.mock.calls.flat()[0]).toEqual(form('Who?'));
  });

  it('may be a link to a web page, and to nothing else', async () => {
    const { ask } = await asking(dialect);
    const onElicitation = async () => accept('not sent');
    expect(await ask(link('https://example.com/'), { onElicitation })).toEqual({
      action: 'accept',
    });
    expect(await ask(link('javascript:alert(1)'), { onElicitation })).toEqual({
      action: 'decline',
    });
  });

  it('is declined without a handler, and cancelled if the handler fails', async () => {
    const { ask } = await asking(dialect);
    expect(await ask(form('Who?'))).toEqual({ action: 'decline' });
    const onElicitation = () => Promise.reject(new Error('The user left.'));
    expect(await ask(form('Who?'), { onElicitation })).toEqual({ action: 'cancel' });
  });

  it('is withdrawn when its call is cancelled', async () => {
    const { ask } = await asking(dialect);
    const shown = gate<AbortSignal>();
    const controller = new AbortController();
    const calling = ask(form('Who?'), {
      signal: controller.signal,
      onElicitation: (_, signal) => (shown.open(signal), gate<McpElicitationAnswer>().opened),
    });
    const signal = await shown.opened;
    controller.abort();
    await expect(calling).rejects.toMatchObject({ code: 'cancelled' });
    expect(signal.aborted).toBe(true);
  });

  it.each(['sampling/createMessage', 'roots/list'])('is refused if it is %s', async (method) => {
    const { call } = await asking(dialect, {
      name: 'want',
      handler: (_, { ask }) => ask(method, {}),
    });
    await expect(call('want')).rejects.toMatchObject({ code: 'server_failed' });
  });
});

describe.each(DIALECTS.filter(([, script]) => !script.transport))('over %s', (_, dialect) => {
  it('each of many callers gets their own question', async () => {
    const { ask } = await asking(dialect);
    const names = ['Ada', 'Bo', 'Cy', 'Di'];
    const answers = names.map((name) =>
      ask(form(name), {
        onElicitation: async ({ message }) => accept(`${name} was asked ${message}`),
      }),
    );
    expect((await Promise.all(answers)).map(({ content }) => content.name)).toEqual(
      names.map((name) => `${name} was asked ${name}`),
    );
  });
});

describe('a question that names no call', () => {
  const held = () => {
    const { opened, open } = gate();
    return { open, tool: { name: 'hold', handler: () => opened } };
  };

  it('is declined while two calls are in flight', async () => {
    const { open, tool } = held();
    const { server, call, ask } = await asking({ transport: 'sse' }, tool);
    const onElicitation = vi.fn(async () => accept('Ada'));
    const other = call('hold', {}, { onElicitation });
    await expect.poll(() => server.calls).toHaveLength(1);
    expect(await ask(form('Who?'), { onElicitation })).toEqual({ action: 'decline' });
    open('done');
    await other;
    expect(onElicitation).not.toHaveBeenCalled();
  });

  it('is declined after a call that the server may still be running', async () => {
    const { server, call, ask } = await asking({ transport: 'sse' }, held().tool);
    const controller = new AbortController();
    const other = call('hold', {}, { signal: controller.signal });
    await expect.poll(() => server.calls).toHaveLength(1);
    controller.abort();
    await expect(other).rejects.toMatchObject({ code: 'cancelled' });
    const onElicitation = async () => accept('Ada');
    expect(await ask(form('Who?'), { onElicitation })).toEqual({ action: 'decline' });
  });

  it.each([500, 502, 503])(
    'is declined after a call that a proxy answered with %i',
    async (status) => {
      const { server, call, ask } = await asking({ transport: 'sse' }, held().tool);
      server.failWith(status, { on: 'tools/call', times: 1 });
      await expect(call('hold')).rejects.toThrow(`HTTP ${status}`);
      const onElicitation = async () => accept('Ada');
      expect(await ask(form('Who?'), { onElicitation })).toEqual({ action: 'decline' });
    },
  );

  it.each([
    ['reaches the only call of its session', true, accept('Ada')],
    ['is declined where there are no sessions', false, { action: 'decline' }],
  ])('and comes on the GET stream %s', async (_, sessions, answer) => {
    const { open, tool } = held();
    const { server, call } = await asking({ sessions }, tool);
    const stream = gate<(question: McpElicitation) => void>();
    server.intercept((exchange) => {
      if (exchange.message?.id === 'q') open(JSON.stringify(exchange.message.result));
      if (exchange.request.method !== 'GET') return false;
      exchange.openStream();
      stream.open((params) => exchange.send({ id: 'q', method: 'elicitation/create', params }));
      return true;
    });
    const calling = call('hold', {}, { onElicitation: async () => accept('Ada') });
    await expect.poll(() => server.calls).toHaveLength(1);
    (await stream.opened)(form('Who?'));
    expect(JSON.parse(await calling)).toMatchObject(answer);
  });
});

it('gives a person longer than the time-out of the call', async () => {
  const { ask } = await asking({});
  const onElicitation = () => sleep(CALL_TIMEOUT * 1.2, accept('Ada'));
  expect(await ask(form('Who?'), { onElicitation })).toMatchObject({ action: 'accept' });
});
