import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { DatabaseModule } from '../../../core/database/database.module';
import { EncryptionModule } from '../../../core/encryption/encryption.module';
import { SecretStore } from '../../../core/options/extension-points';
import { forwardingTo } from '../../../core/options/extension-provider';
import { HOST_SECRET_STORE } from '../../../core/options/options.module';
import { STORE_METHODS, isCustomStore } from '../../../core/options/secret-store-option';
import { Settings } from '../../../core/options/settings';
import { PeriodicTasks } from '../../../core/schedule/periodic-tasks';
import { PeriodicTasksModule } from '../../../core/schedule/periodic-tasks.module';
import { DatabaseSecretStore } from './database-secret-store';
import { FolderSecretStore } from './folder-secret-store';
import { StoredSecret } from './secret.entity';
import { VaultClient } from './vault-client';
import { VaultSecretStore } from './vault-secret-store';

function chooseStore(
  { secretStore }: Settings,
  hostStore: SecretStore,
  databaseStore: DatabaseSecretStore,
  tasks: PeriodicTasks,
): SecretStore | null {
  if (secretStore === undefined) return null;
  if (secretStore === 'database') return databaseStore;
  // Nest would run the lifecycle hooks of the host's store twice if a second provider returned it.
  if (isCustomStore(secretStore)) return forwardingTo(hostStore, STORE_METHODS);
  if ('folder' in secretStore) return new FolderSecretStore(secretStore.folder, tasks);
  return new VaultSecretStore(new VaultClient(secretStore.vault), secretStore.vault.mount, tasks);
}

/** Provides the `SecretStore` that the `secretStore` option describes, or null without that option. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredSecret], DATA_SOURCE),
    DatabaseModule,
    EncryptionModule,
    PeriodicTasksModule,
  ],
  providers: [
    DatabaseSecretStore,
    {
      provide: SecretStore,
      inject: [Settings, HOST_SECRET_STORE, DatabaseSecretStore, PeriodicTasks],
      useFactory: chooseStore,
    },
  ],
  exports: [SecretStore, DatabaseSecretStore],
})
export class SecretStoreModule {}
