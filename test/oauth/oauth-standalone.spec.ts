import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { accountOf, newKey, signIn, startProtected } from '../support/oauth';
import { createSeededWorkspace, runCommand, startStandalone } from '../support/standalone';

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

it(
  '`tenants remove` revokes sign-ins, or says that it could not',
  { timeout: 180_000 },
  async () => {
    const { issuer, server } = await startProtected();
    const workspace = await createSeededWorkspace({
      Tracon__Mcp__AllowedPrivateHosts: '127.0.0.1',
    });
    onTestFinished(workspace.remove);
    const keys = { acme: '', globex: '' };
    for (const tenant of Object.keys(keys)) {
      const create = ['keys', 'create', '--role', 'admin', '--tenant', tenant];
      keys[tenant] = (await runCommand(create, workspace)).stdout.trim();
    }
    const running = await startStandalone(workspace);
    onTestFinished(() => running.stop().then(() => {}));
    for (const key of Object.values(keys)) {
      const definition = { endpoint: server.url, oauthEnabled: true };
      await running.api(key).put('/mcp-servers/crm').send(definition).expect(200);
      await signIn(running.api(key), 'crm');
    }
    // With the server stopped, the command does the work itself, as it always does on PostgreSQL.
    await running.stop();
    const [ofAcme, ofGlobex] = issuer.refreshTokens;
    expect(await issuer.valid(issuer.refreshTokens)).toEqual([ofAcme, ofGlobex]);

    const removed = await runCommand(['tenants', 'remove', 'acme', '--yes'], workspace);
    expect(removed).toMatchObject({ code: 0, stderr: '' });
    expect(await issuer.valid(issuer.refreshTokens)).toEqual([ofGlobex]);

    await issuer.stop();
    const { code, stderr } = await runCommand(['tenants', 'remove', 'globex', '--yes'], workspace);
    expect(code).toBe(0);
    expect(stderr).toMatch(/^warning: 1 of the removed sign-ins .* could not be revoked/);
  },
);
