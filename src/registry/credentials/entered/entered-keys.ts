import { Inject, Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { TENANT_OWNER } from '../../../core/common/credential-owner';
import { MINUTE, SECOND } from '../../../core/common/duration';
import { McpCatalogError, messageOf } from '../../../core/common/errors';
import { scrub } from '../../../core/common/scrub';
import { within } from '../../../core/common/waiting';
import { Transaction } from '../../../core/database/database';
import { SecretStore } from '../../../core/options/extension-points';
import { Settings } from '../../../core/options/settings';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { EnteredValue, enteredKey } from '../../servers/rules/entered-values';
import { KeySpace } from '../../servers/rules/key-space';
import { Server } from '../../servers/server.entity';
import { EnteredKeyRepository, NewKey } from './entered-key.repository';

/** The longest that the store may take over one value. */
const STORE_TIMEOUT = 30 * SECOND;
/** A value that no server has taken after this long is removed. That is far longer than a slow save takes. */
const UNCLAIMED_LIFE = 5 * MINUTE;
const REMOVALS_AT_ONCE = 16;

/** A value with the key that it is to be stored under. */
export type KeyedValue = NewKey & { value: string };

/**
 * Writes entered values to the secret store, and removes those that no server uses. The store and the
 * database share no transaction. So a key is first listed in the database, then written, and then
 * taken by its server in the transaction of the save. Whatever fails, the list says what to remove.
 */
@Injectable()
export class EnteredKeys implements OnApplicationBootstrap {
  private readonly logger = new Logger('McpSecrets');
  /** The values that were entered for tests of servers, while those run. They are never stored. */
  private readonly lent = new Map<string, string>();
  /** The tenants whose servers have let go of a key on this replica since their last removal. */
  private readonly withReleasedKeys = new Set<string>();

  constructor(
    @Inject(SecretStore) private readonly store: SecretStore | null,
    private readonly repository: EnteredKeyRepository,
    private readonly settings: Settings,
    private readonly tasks: PeriodicTasks,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.store || !this.settings.enabled) return;
    const run = () => this.removeDue();
    this.tasks.start({
      name: 'entered-keys',
      interval: Math.min(MINUTE, this.settings.refreshInterval),
      run,
    });
    run().catch(() => {});
  }

  requireStore(): SecretStore {
    if (this.store) return this.store;
    throw new McpCatalogError(
      'secret_store_not_configured',
      'Keys cannot be entered, since the option secretStore is not set.',
    );
  }

  async read(tenantId: string, key: string): Promise<string | undefined> {
    return this.lent.get(key) ?? this.store?.resolve(key, tenantId);
  }

  /** Runs `work` as if the values were stored. */
  async lend<Result>(values: KeyedValue[], work: () => Promise<Result>): Promise<Result> {
    if (values.length > 0) this.requireStore();
    for (const { key, value } of values) this.lent.set(key, value);
    try {
      return await work();
    } finally {
      for (const { key } of values) this.lent.delete(key);
    }
  }

  /** Stores the values, and then runs `save`, whose transaction must `attach` them. */
  async storeFor<Result>(
    tenantId: string,
    values: KeyedValue[],
    save: () => Promise<Result>,
  ): Promise<Result> {
    if (values.length === 0) return save();
    const store = this.requireStore();
    await this.repository.announce(tenantId, values, UNCLAIMED_LIFE);
    try {
      const writes = values.map(({ key, value }) =>
        this.ask('save', () => store.save(key, value, tenantId), value),
      );
      if ((await Promise.all(writes)).includes(false))
        throw storeFailed('save the key, so nothing was changed');
      return await save();
    } catch (error) {
      // The keys stay on the list, so what this misses is removed later.
      await this.takeBack(
        store,
        tenantId,
        values.map(({ key }) => key),
      ).catch(() => {});
      throw error;
    }
  }

  async attach(tx: Transaction, server: Server, keys: string[]): Promise<void> {
    if (keys.length === 0 || (await this.repository.attach(tx, server, keys))) return;
    throw new McpCatalogError(
      'conflict',
      'The server was changed while its key was being stored. Enter the key again.',
    );
  }

  async detach(tx: Transaction, tenantId: string, keys: string[]): Promise<void> {
    if (keys.length === 0) return;
    await this.repository.detach(tx, tenantId, keys);
    tx.afterCommit(() => this.withReleasedKeys.add(tenantId));
  }

  /** Removes what a change has just let go of. If that fails, a later run of the periodic task does it. */
  async removeReleased(tenantId: string): Promise<void> {
    if (this.withReleasedKeys.delete(tenantId)) await this.removeDue(tenantId).catch(() => {});
  }

  /** For a tenant that has no servers left. Throws unless all its values are gone from the store. */
  async removeAll(tenantId: string): Promise<void> {
    await this.repository.expire(tenantId);
    if (!this.store && (await this.repository.due(1, tenantId)).length > 0) {
      throw new McpCatalogError(
        'secret_store_not_configured',
        "This tenant's entered keys cannot be removed, since the option secretStore is not set.",
      );
    }
    if (!(await this.removeDue(tenantId))) throw storeFailed("remove the tenant's keys");
  }

  /** Returns false if the store failed. */
  private async removeDue(onlyTenant?: string): Promise<boolean> {
    const { store } = this;
    if (!store) return true;
    for (;;) {
      const due = await this.repository.due(REMOVALS_AT_ONCE, onlyTenant);
      const removed = await Promise.all(
        due.map(({ key, tenantId }) => this.ask('remove', () => store.remove(key, tenantId))),
      );
      const gone = due.filter((_, index) => removed[index]).map(({ key }) => key);
      if (gone.length > 0) await this.repository.delete(gone);
      if (gone.length < REMOVALS_AT_ONCE) return gone.length === due.length;
    }
  }

  /** A save that seemed to fail may have committed, and then its values must stay. */
  private async takeBack(store: SecretStore, tenantId: string, keys: string[]): Promise<void> {
    const attached = await this.repository.attachedAmong(tenantId, keys);
    const unused = keys.filter((key) => !attached.includes(key));
    await Promise.all(unused.map((key) => this.ask('remove', () => store.remove(key, tenantId))));
  }

  /** Runs one operation of the store. Returns whether it succeeded in time, and logs a failure. */
  private async ask(
    action: 'save' | 'remove',
    work: () => unknown,
    value?: string,
  ): Promise<boolean> {
    try {
      await within(Math.min(STORE_TIMEOUT, this.settings.connectionTimeout), work(), () => {
        throw new Error('It did not answer in time.');
      });
      return true;
    } catch (error) {
      this.logger.error(
        `The secret store failed to ${action} a key: ${scrub(messageOf(error), value ? [value] : [])}`,
      );
      return false;
    }
  }
}

function storeFailed(task: string): McpCatalogError {
  return new McpCatalogError(
    'unavailable',
    `The secret store failed to ${task}. Try again shortly.`,
    { retryAfter: 5 },
  );
}

/** The values that were sent with a server's definition, each with the key by which that names it. */
export function keyedValues(
  entered: EnteredValue[],
  { tenantId, definition }: Server,
  space: KeySpace,
): KeyedValue[] {
  return entered.map((it) => ({
    key: enteredKey(it, tenantId, definition.endpoint, space),
    ownerId: TENANT_OWNER.id,
    header: null,
    value: it.value,
  }));
}
