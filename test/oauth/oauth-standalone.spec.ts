import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { accountOf, newKey, signIn, startProtected } from '../support/oauth';
import { createSeededWorkspace, startStandalone } from '../support/standalone';

it('the standalone server keeps a sign-in under its key file', { timeout: 180_000 }, async () => {
  const { issuer, server } = await startProtected();
  const workspace = await createSeededWorkspace();
  const start = () => startStandalone(workspace, ['--allow-localhost']);
  let running = await start();
  onTestFinished(() => running.stop().then(workspace.remove));
  const { key } = running;
  const whoami = () => running.api(key).post('/tools/crm_whoami/call').send({});
  const keyFile = join(workspace.cwd, 'data', 'encryption.key');
  const restartWith = async (keys: string) => {
    const { stdout, stderr } = await running.stop();
    for (const secret of issuer.secrets) expect(stdout + stderr).not.toContain(secret);
    await writeFile(keyFile, keys);
    running = await start();
  };

  const definition = { endpoint: server.url, oauthEnabled: true, requiresApproval: false };
  await running.api().put('/mcp-servers/crm').send(definition).expect(200);
  await signIn(running.api(), 'crm');
  expect(accountOf(await whoami())).toBe('alice');

  const [original, other] = [await readFile(keyFile, 'utf8'), newKey()];
  await restartWith(other);
  expect((await whoami()).body.detail).toContain('not in encryptionKeys');

  await restartWith(`${other}\n${original}`);
  await issuer.revoke(issuer.accessTokens);
  await expect.poll(async () => accountOf(await whoami())).toBe('alice');
  expect(issuer.tokenRequests).toEqual(['authorization_code', 'refresh_token']);
});
