import { Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { type Ciphertext, CiphertextRepository, type SealedTable } from './ciphertext.repository';
import { Keyring } from './keyring';

/** At start-up, encrypts again whatever is under an older key, so that the key can be dropped. */
@Injectable()
export class KeyRotation implements OnApplicationBootstrap {
  private readonly logger = new Logger('McpEncryption');
  private readonly features: { records: string; tables: SealedTable[] }[] = [];

  constructor(
    private readonly repository: CiphertextRepository,
    private readonly keyring: Keyring,
  ) {}

  /** Adds a feature's tables, before start-up. `records` is what the log calls their rows. */
  register(records: string, tables: SealedTable[]): void {
    this.features.push({ records, tables });
  }

  async onApplicationBootstrap(): Promise<void> {
    const keyId = this.keyring.currentId;
    if (!keyId) return;
    for (const { records, tables } of this.features) {
      const { moved, unreadable } = await this.rotate(keyId, tables);
      if (moved > 0) this.logger.log(`Moved ${moved} ${records} to the first of encryptionKeys.`);
      if (unreadable === 0) continue;
      this.logger.warn(
        `None of encryptionKeys opens ${unreadable} ${records}. They are kept: add their key back.`,
      );
    }
  }

  private async rotate(keyId: string, tables: SealedTable[]) {
    let [moved, unreadable] = [0, 0];
    for (const table of tables) {
      let page = await this.repository.notUnder(keyId, table);
      while (page.length > 0) {
        const changes = page.flatMap((row) => this.reseal(row) ?? []);
        await this.repository.replace(table, changes);
        moved += changes.length;
        unreadable += page.length - changes.length;
        page = await this.repository.notUnder(keyId, table, page.at(-1));
      }
    }
    return { moved, unreadable };
  }

  /** Undefined if none of the keys opens the row. */
  private reseal(row: Ciphertext) {
    try {
      const value = this.keyring.open(row.sealed, row.context);
      return { ...row, resealed: this.keyring.seal(value, row.context) };
    } catch {
      return undefined;
    }
  }
}
