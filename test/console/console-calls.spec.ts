import { describe, expect, it, onTestFinished } from 'vitest';
import { McpCallDenied, type McpOptions } from '../../src';
import { startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { expectAccessible, useConsole } from '../support/console';
import { startOAuthApp } from '../support/oauth';

const MARKUP = '<img src=x onerror=alert(1)>';

describe.skipIf(NO_BROWSER)('calls in the console', () => {
  let url = '';
  const open = useConsole(() => `${url}/mcp/console`);

  async function start(options: McpOptions = {}) {
    const app = await startOAuthApp(options);
    onTestFinished(app.close);
    url = app.publicUrl;
    return app.tenant();
  }

  it('filters by failure, kind and context, and says why a call failed', async () => {
    const after = ({ name }) => {
      if (name === 's_secret') throw new McpCallDenied('Not for models.');
    };
    const tenant = await start({ interceptors: [{ after }] });
    const broken = () => ({ isError: true, content: [{ type: 'text', text: MARKUP }] });
    const server = await startServer({
      tools: [{ name: 'fine' }, { name: 'broken', handler: broken }, { name: 'secret' }],
      prompts: [{ name: 'greet' }],
    });
    await tenant.register('s', server);
    const agent = tenant.as('agent');
    const context = { agentId: MARKUP, runId: 'run 1&2', toolCallId: 'c1' };
    await tenant.call('s_fine').expect(200);
    await agent.post('/tools/s_broken/call').send({ context }).expect(200);
    await tenant.call('s_secret').expect(403);
    await tenant.call('s_missing').expect(404);
    await agent.post('/mcp-servers/s/prompts/greet').send({}).expect(200);

    const { page, field, follow, shows } = await open(tenant.caller(), 'activity/calls');
    const lists = (...names: string[]) =>
      expect.poll(() => page.locator('td.main a').allInnerTexts()).toEqual(names);
    await field('Kind').selectOption('prompt');
    await lists('greet');
    await field('Kind').selectOption('');
    await field('Outcome').selectOption('Any failure');
    await lists('s_missing', 's_secret', 's_broken');
    await expectAccessible(page, 'calls');

    await follow('s_missing');
    await shows('Not captured, since nothing was sent.');
    await follow('Calls');
    await lists('s_missing', 's_secret', 's_broken');
    await follow('s_secret');
    await shows('The result was withheld');
    await shows('Not for models.');
    await follow('Calls');
    await follow('s_broken');
    await shows(`What went wrong\n${MARKUP}`);
    await shows(`Agent\n${MARKUP}`);
    await shows('Not captured. A server keeps this only');
    expect(await page.locator('img[onerror]').count()).toBe(0);
    await expectAccessible(page, 'a call');
    await follow('run 1&2');
    await lists('s_broken');
    expect(await field('Run').inputValue()).toBe('run 1&2');
  });

  it('follows a captured call to its end, with one audit entry for each look', async () => {
    const tenant = await start();
    let finish!: (text: string) => void;
    const result = new Promise<string>((resolve) => (finish = resolve));
    const server = await startServer({
      tools: [{ name: 'slow', handler: () => result }, { name: 'fine' }],
    });
    await tenant.register('s', server, { capturePayloads: true });
    const called = tenant.call('s_slow', { city: 'Oslo' }).then(({ body }) => body.callId);
    const { page, follow, shows } = await open(tenant.caller(), 'activity/calls');
    await follow('s_slow');
    await shows('"city": "Oslo"');
    await shows('There is no result yet.');
    await tenant.call('s_fine').expect(200);
    finish('x'.repeat(70_000));
    await shows('Cut at 64 KiB.');
    await expectAccessible(page, 'a captured call');
    const looks = await tenant.admin.get('/audit?action=call.viewed').expect(200);
    expect(looks.body.items).toHaveLength(2);

    const operator = await open(tenant.caller('operator'), `activity/calls/${await called}`);
    await operator.shows("Only an admin can see a call's arguments");
    expect(await operator.traces()).not.toContain('Oslo');
    await operator.go('activity/calls/nothing');
    await operator.shows('There is no call with this id.');
  });

  it('says that what was captured has expired', async () => {
    const tenant = await start({ payloadRetention: 1 });
    await tenant.register('s', await startServer(), { capturePayloads: true });
    const { callId } = (await tenant.call('s_echo', { message: 'hi' }).expect(200)).body;
    const { page, shows } = await open(tenant.caller(), `activity/calls/${callId}`);
    await shows('Expired. This was captured');
    expect(await page.locator('main').innerText()).not.toContain('Not captured');
  });
});
