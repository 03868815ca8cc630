import { Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { Keyring } from '../../../../core/encryption/keyring';
import { type Ciphertext, CiphertextRepository, SEALED_TABLES } from './ciphertext.repository';

/** At start-up, encrypts again whatever is under an older key, so that the key can be dropped. */
@Injectable()
export class KeyRotation implements OnApplicationBootstrap {
  private readonly logger = new Logger('McpOAuth');

  constructor(
    private readonly repository: CiphertextRepository,
    private readonly keyring: Keyring,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const keyId = this.keyring.currentId;
    if (!keyId) return;
    let [moved, unreadable] = [0, 0];
    for (const table of SEALED_TABLES) {
      let page = await this.repository.notUnder(keyId, table);
      while (page.length > 0) {
        const changes = page.flatMap((row) => this.reseal(row));
        await this.repository.replace(table, changes);
        moved += changes.length;
        unreadable += page.length - changes.length;
        page = await this.repository.notUnder(keyId, table, page.at(-1));
      }
    }
    if (moved > 0) this.logger.log(`Moved ${moved} OAuth records to the first of encryptionKeys.`);
    if (unreadable === 0) return;
    this.logger.warn(
      `None of encryptionKeys opens ${unreadable} OAuth records. They are kept: add their key back.`,
    );
  }

  private reseal(row: Ciphertext): [Ciphertext, string][] {
    try {
      return [[row, this.keyring.seal(this.keyring.open(row.sealed, row.context), row.context)]];
    } catch {
      return [];
    }
  }
}
