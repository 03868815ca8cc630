import type { IncomingMessage } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type TestApp, startApp, startServer } from '../support/app';
import { NO_FIREFOX, launchFirefox } from '../support/browser';
import { useConsole } from '../support/console';

const ADA = { tenantId: 'acme', userId: 'ada', role: 'admin' } as const;

describe.skipIf(NO_FIREFOX)('the console in Firefox', () => {
  let app: TestApp;
  beforeAll(async () => {
    const resolveCaller = ({ headers }: IncomingMessage) =>
      headers.authorization === 'Bearer good-key' ? ADA : undefined;
    app = await startApp({ resolveCaller });
  });
  afterAll(() => app.close());
  const open = useConsole(() => `${app.url}/mcp/console`, launchFirefox);

  it('signs in, adds a server, decides its calls, makes a rule and shows the activity', async () => {
    const server = await startServer();
    const { page, go, field, press, follow, shows } = await open(undefined);
    const run = async (message: string) => {
      await field('message').fill(message);
      await press('Run');
    };

    await field('API key or token').fill('good-key');
    await press('Sign in');
    await follow('Add server');
    await page.getByRole('textbox', { name: 'Name' }).fill('notes');
    await field('Endpoint').fill(server.url);
    await press('Test connection');
    await shows('Connected, and found');
    await press('Save');
    await shows('Ready');

    await go('tools/notes_echo');
    await run('Welcome');
    await press('Approve');
    await shows('Result');
    await run('Unwelcome');
    await shows('Waiting for approval');
    await follow(/^Approvals/);
    await field('Reason').fill('Not today');
    await press('Reject');
    await shows('Nothing is waiting');

    await follow('Rules');
    await press('New rule');
    await field('Tool').fill('notes_echo');
    await press('Add condition');
    await field('Argument').selectOption({ label: 'message' });
    await field('Value').fill('Routine');
    await press('Save');
    await shows('Active');
    await go('tools/notes_echo');
    await run('Routine');
    await shows('Result');
    await expect
      .poll(() => server.calls.map((call) => call.arguments.message))
      .toEqual(['Welcome', 'Routine']);

    await follow('Activity');
    await page.getByRole('group', { name: 'Calls over time' }).waitFor();
    await follow('Calls');
    await shows('With approval');
    await follow('Audit trail');
    await shows('approval.rejected');
  }, 120_000);
});
