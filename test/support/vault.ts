import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { freePort } from '../../scripts/postgres.mjs';

const PROGRAM = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'vault'))
  .find((path) => existsSync(path));

/** For `skipIf`. In CI nothing is skipped, so a missing Vault fails there. */
export const NO_VAULT = !PROGRAM && process.env.CI !== 'true';

/** The real Vault in dev mode, on loopback. It has a KV 2 engine at `secret`. */
export async function startVault() {
  if (!PROGRAM) throw new Error('Vault is not on PATH. Install it, as .ci/run does.');
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const token = `root-${randomUUID()}`;
  const flags = [`-dev-listen-address=${address}`, `-dev-root-token-id=${token}`];
  // It gets none of the developer's variables, which may name a real Vault.
  const child = spawn(PROGRAM, ['server', '-dev', '-dev-no-store-token', ...flags], {
    env: { HOME: process.env.HOME, DBUS_SESSION_BUS_ADDRESS: 'disabled:' },
  });
  const exited = once(child, 'exit');
  let log = '';
  await new Promise<void>((resolve, reject) => {
    const read = (text: Buffer) => (log += text.toString()).includes('Root Token:') && resolve();
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(log)), reject);
  });

  /** A request with the root token. */
  async function api(method: string, path: string, body?: object) {
    const reply = await fetch(`${url}/v1/${path}`, {
      method,
      headers: { 'x-vault-token': token },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    return { status: reply.status, body: text && JSON.parse(text) };
  }

  return {
    url,
    token,
    api,
    /** A token with this policy and no other. */
    async tokenWith(policy: string, fields = {}): Promise<string> {
      const name = randomUUID();
      await api('PUT', `sys/policies/acl/${name}`, { policy });
      const created = await api('POST', 'auth/token/create', {
        policies: [name],
        no_default_policy: true,
        ...fields,
      });
      return created.body.auth.client_token;
    },
    async stop(this: void) {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
