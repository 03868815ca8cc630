import { randomBytes } from 'node:crypto';
import { type McpOptions, SecretStore } from '../../src';
import { SecretStoreModule } from '../../src/registry/credentials/store/secret-store.module';
import { type Host, startApp } from './app';

export const newKey = () => `Tracon:McpSecrets:acme:Entered:${randomBytes(24).toString('hex')}`;
export const newEncryptionKey = () => randomBytes(32).toString('base64');

/** An app, and the store that its options describe. */
export async function startWithStore(options: McpOptions, host: Host = {}) {
  const app = await startApp(options, {
    ...host,
    imports: [SecretStoreModule, ...(host.imports ?? [])],
  });
  return { ...app, store: app.get(SecretStore) };
}
