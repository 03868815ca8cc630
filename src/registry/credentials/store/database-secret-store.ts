import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { Database } from '../../../core/database/database';
import { KeyRotation } from '../../../core/encryption/key-rotation';
import { Keyring, type SealedKind } from '../../../core/encryption/keyring';
import type { SecretStore } from '../../../core/options/extension-points';
import { StoredSecret } from './secret.entity';

const ENTERED_KEY: SealedKind = { name: 'key', remedy: 'enter the key again' };

/** Keeps each value as ciphertext in `mcp.secrets`, under `encryptionKeys`. */
@Injectable()
export class DatabaseSecretStore implements SecretStore {
  constructor(
    @InjectRepository(StoredSecret, DATA_SOURCE) private readonly secrets: Repository<StoredSecret>,
    private readonly database: Database,
    private readonly keyring: Keyring,
    rotation: KeyRotation,
  ) {
    const columns = ['tenant_id', 'key'];
    rotation.register('entered keys', [{ name: 'secrets', primaryKey: columns, context: columns }]);
  }

  async resolve(key: string, tenantId: string): Promise<string | undefined> {
    const row = await this.database.using(this.secrets, (secrets) =>
      secrets.findOneBy({ tenantId, key }),
    );
    return row ? this.keyring.open<string>(row.sealed, [tenantId, key], ENTERED_KEY) : undefined;
  }

  async save(key: string, value: string, tenantId: string): Promise<void> {
    const sealed = this.keyring.seal(value, [tenantId, key]);
    await this.database.using(this.secrets, (secrets) =>
      secrets.upsert({ tenantId, key, sealed }, ['tenantId', 'key']),
    );
  }

  async remove(key: string, tenantId: string): Promise<void> {
    await this.database.using(this.secrets, (secrets) => secrets.delete({ tenantId, key }));
  }
}
