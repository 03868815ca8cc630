import { existsSync, realpathSync } from 'node:fs';
import { Inject, Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { hasCode, messageOf } from '../../core/common/errors';
import { scrub } from '../../core/common/scrub';
import { Database } from '../../core/database/database';
import { SecretStore } from '../../core/options/extension-points';
import { Settings } from '../../core/options/settings';
import { PeriodicTasks } from '../../core/schedule/periodic-tasks';
import { DatabaseSecretStore } from '../../registry/credentials/store/database-secret-store';
import { FolderSecretStore } from '../../registry/credentials/store/folder-secret-store';
import { defaultKeyFolder, folderOf } from './key-folders';
import { keysInUse } from './key-packer';

/**
 * Before the server uses any entered key, moves into its store those that are elsewhere: in the
 * database after `restore` or `copy`, or in the default folder once another store is configured.
 */
@Injectable()
export class KeyMover implements OnModuleInit {
  private readonly logger = new Logger('McpSecrets');

  constructor(
    @Inject(SecretStore) private readonly store: SecretStore | null,
    private readonly databaseStore: DatabaseSecretStore,
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly tasks: PeriodicTasks,
  ) {}

  async onModuleInit(): Promise<void> {
    // A value that could not be decrypted, and so stayed behind, may since have been replaced.
    await this.database.query(
      'DELETE FROM mcp.secrets s WHERE NOT EXISTS (SELECT FROM mcp.entered_keys k WHERE k.key = s.key)',
    );
    const keys = await keysInUse(this.database);
    if (keys.length === 0) return;
    if (!this.store) throw noStore(keys.every(({ isInDatabase }) => isInDatabase));

    const folder = this.formerFolder();
    let moved = 0;
    for (const { key, tenantId, isInDatabase } of keys) {
      const sources = [isInDatabase && this.databaseStore, folder];
      for (const source of sources) {
        if (!source || source === this.store) continue;
        if (await move(source, this.store, key, tenantId)) moved++;
      }
    }
    if (moved > 0)
      this.logger.warn(`Entered keys that were moved into the secret store: ${moved}.`);
  }

  private formerFolder(): SecretStore | undefined {
    const { database, secretStore } = this.settings;
    const former = 'embedded' in database && defaultKeyFolder(database.embedded);
    if (!former || !existsSync(former)) return undefined;
    // Moving a value onto itself would delete it, so a link to the same folder must be recognised.
    const current = folderOf(secretStore);
    const isSame = current && existsSync(current) && realpathSync(current) === realpathSync(former);
    return isSame ? undefined : new FolderSecretStore(former, this.tasks);
  }
}

/** A value leaves its source only once the target has it. Returns whether there was one to move. */
async function move(from: SecretStore, to: SecretStore, key: string, tenantId: string) {
  let value: string | undefined;
  try {
    value = await from.resolve(key, tenantId);
    if (value === undefined) return false;
    await to.save(key, value, tenantId);
    await from.remove(key, tenantId);
    return true;
  } catch (error) {
    // Without its encryption key a value stays where it is, and `KeyRotation` warns of it.
    if (value === undefined && hasCode(error, 'server_misconfigured')) return false;
    const cause = scrub(messageOf(error), value ? [value] : []);
    throw new Error(`Cannot move an entered key into the secret store. It is kept. ${cause}`);
  }
}

function noStore(areInDatabase: boolean): Error {
  return new Error(
    'Servers in this database use keys that customers entered, and no secret store is configured. ' +
      (areInDatabase
        ? 'Set Tracon__Mcp__SecretStore=database, or name a store to move them to.'
        : 'Set Tracon__Mcp__SecretStore to the store that has them, or to "database" if they are ' +
          'lost and will be entered again.'),
  );
}
