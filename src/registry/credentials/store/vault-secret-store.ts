import type { OnApplicationBootstrap, OnApplicationShutdown } from '@nestjs/common';
import { isObject } from '../../../core/common/json/json';
import type { SecretStore } from '../../../core/options/extension-points';
import type { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { storageName } from './storage-name';
import type { VaultClient, VaultReply } from './vault-client';
import { VaultTokenRenewal } from './vault-token-renewal';

/** All of our secrets are below this path in the mount, so that a policy can name them. */
const BASE_PATH = 'mcp-catalog';

/** Keeps each value as a secret in HashiCorp Vault's key-value engine, version 2. */
export class VaultSecretStore
  implements SecretStore, OnApplicationBootstrap, OnApplicationShutdown
{
  private readonly renewal: VaultTokenRenewal;
  private isMountChecked = false;

  constructor(
    private readonly client: VaultClient,
    private readonly mount: string,
    tasks: PeriodicTasks,
  ) {
    this.renewal = new VaultTokenRenewal(client, tasks);
  }

  onApplicationBootstrap(): void {
    this.renewal.start();
  }

  async resolve(key: string, tenantId: string): Promise<string | undefined> {
    await this.checkMount();
    const reply = await this.client.send('GET', this.pathOf('data', key, tenantId));
    if (isAbsent(reply)) return undefined;
    const value = at(reply.body, 'data', 'data', 'value');
    if (reply.status === 200 && typeof value === 'string') return value;
    throw this.failure('a read', reply);
  }

  /** The tenant and the key are stored beside the value, since the path does not show them. */
  async save(key: string, value: string, tenantId: string): Promise<void> {
    await this.checkMount();
    const path = this.pathOf('data', key, tenantId);
    const data = { tenantId, key, value };
    let reply = await this.client.send('POST', path, { data });
    // A mount with `cas_required` wants to be told which version is replaced, and 0 means none.
    if (reply.status === 400) {
      reply = await this.client.send('POST', path, { data, options: { cas: 0 } });
    }
    if (reply.status !== 200 || !at(reply.body, 'data', 'version')) {
      throw this.failure('a write', reply);
    }
  }

  /** Deleting the metadata destroys every version. Deleting the data could be undone. */
  async remove(key: string, tenantId: string): Promise<void> {
    await this.checkMount();
    const reply = await this.client.send('DELETE', this.pathOf('metadata', key, tenantId));
    if (reply.status !== 204) throw this.failure('a removal', reply);
  }

  onApplicationShutdown(): Promise<void> {
    this.renewal.stop();
    return this.client.close();
  }

  /**
   * Version 1 of the engine accepts the same paths, but would find no value and remove none. Any
   * token with some right in a mount may ask this route about it, as Vault's own command does.
   */
  private async checkMount(): Promise<void> {
    if (this.isMountChecked) return;
    const reply = await this.client.send('GET', `sys/internal/ui/mounts/${this.mount}`);
    const found = reply.body.data;
    if (reply.status !== 200 || !isObject(found)) throw this.failure('a look-up', reply);
    if (found.path !== `${this.mount}/` || at(found, 'options', 'version') !== '2') {
      throw this.client.error(
        `has no KV version 2 engine at the mount "${this.mount}". Check secretStore.vault.mount.`,
      );
    }
    this.isMountChecked = true;
  }

  private pathOf(kind: 'data' | 'metadata', key: string, tenantId: string): string {
    return `${this.mount}/${kind}/${BASE_PATH}/${storageName(key, tenantId)}`;
  }

  private failure(request: string, { status }: VaultReply): Error {
    return this.client.error(
      `answered ${status} to ${request} in the mount "${this.mount}". ${adviceOn(status)}`,
    );
  }
}

/**
 * A missing secret is a 404 with an empty list of errors, and one that was deleted by hand is a 404
 * with its metadata. Any other 404 comes from a missing mount, or from something that is not Vault.
 */
function isAbsent({ status, body }: VaultReply): boolean {
  if (status !== 404) return false;
  const hasNoErrors = Array.isArray(body.errors) && body.errors.length === 0;
  return hasNoErrors || isObject(at(body, 'data', 'metadata'));
}

function adviceOn(status: number): string {
  if (status < 300) return 'The reply was not what a KV version 2 engine sends.';
  if (status < 400) {
    return 'Redirects are not followed: set secretStore.vault.url to the active node or a load balancer.';
  }
  if (status === 403) {
    return 'The token is wrong or has expired, its policy does not allow this, or there is no such mount.';
  }
  if (status === 404) return 'Check secretStore.vault.mount and secretStore.vault.url.';
  if (status === 429) return 'Its rate limit was reached.';
  if (status === 503) return 'It is sealed or unavailable.';
  return "Check secretStore.vault.url, and see Vault's own log.";
}

function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((part, name) => (isObject(part) ? part[name] : undefined), value);
}
