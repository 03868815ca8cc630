import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { createSeededWorkspace, startStandalone } from '../support/standalone';

it.each(['Other', 'other'])(
  "gives an admin no second user where a connector needs a second person's approval: %j",
  async (approvers) => {
    // Switched off, so that the example host is never connected to.
    const workspace = await createSeededWorkspace({ Tracon__Mcp__Enabled: 'false' });
    onTestFinished(workspace.remove);
    const connectors = [{ name: 'bank', endpoint: 'https://bank.example.com/mcp', approvers }];
    await writeFile(join(workspace.cwd, 'connectors.json'), JSON.stringify(connectors));
    const server = await startStandalone(workspace, ['--connectors', 'connectors.json']);
    onTestFinished(() => server.stop().then(() => {}));

    const create = (actsAsMe: boolean) =>
      server.api().post('/api-keys').send({ role: 'agent', actsAsMe });
    expect((await create(false).expect(400)).body.errors).toMatchObject([{ field: 'actsAsMe' }]);
    expect((await create(true).expect(200)).body.userId).toBe('admin');
  },
);
