import { describe, expect, it, onTestFinished } from 'vitest';
import { startApp, startServer } from '../support/app';
import { NO_BROWSER } from '../support/browser';
import { useConsole } from '../support/console';
import { POSTGRES_URL, createDatabase } from '../support/database';

describe.skipIf(NO_BROWSER || !POSTGRES_URL)('approvals in the consoles of two replicas', () => {
  const urls = { first: '', second: '' };
  const openFirst = useConsole(() => `${urls.first}/mcp/console`);
  const openSecond = useConsole(() => `${urls.second}/mcp/console`);

  it('decides on one what was asked on the other, even while that one restarts', async () => {
    const { options: database, drop } = await createDatabase();
    let first = await startApp({ database });
    const second = await startApp({ database });
    onTestFinished(async () => {
      await Promise.all([first.close(), second.close()]);
      await drop();
    });
    Object.assign(urls, { first: first.url, second: second.url });
    const tenant = first.tenant();
    const server = await startServer();
    await tenant.register('notes', server, { requiresApproval: true });
    const asker = await openFirst(tenant.caller('agent'), 'tools/notes_echo');
    const olga = await openFirst(tenant.caller('operator', 'olga'), 'approvals');
    const otto = await openSecond(tenant.caller('operator', 'otto'), 'approvals');
    const ask = async (message: string) => {
      await asker.field('message').fill(message);
      await asker.press('Run');
      await Promise.all([olga.shows(message), otto.shows(message)]);
    };

    await ask('Before the restart');
    await otto.press('Approve');
    await olga.shows('by otto');
    await asker.shows('Result');

    await ask('During the restart');
    await first.close();
    await asker.page.getByText('Reconnecting…').waitFor();
    await asker.shows('Waiting for approval');
    await otto.press('Approve');
    await otto.shows('Nothing is waiting');
    first = await startApp({ database }, { port: Number(new URL(urls.first).port) });
    await asker.shows('Result');
    await olga.shows('Nothing is waiting');
    expect(server.calls.map((call) => call.arguments.message)).toEqual([
      'Before the restart',
      'During the restart',
    ]);
  }, 120_000);
});
