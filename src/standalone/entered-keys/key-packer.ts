import { type Sql, columnsOf } from '../../core/database/database';
import type { MoreRows, RowBatch } from '../../core/database/table-rows';
import { Keyring } from '../../core/encryption/keyring';
import { storageName } from '../../registry/credentials/store/storage-name';
import type { Configuration } from '../configuration';
import { KEY_FILE } from '../key-file';
import { defaultKeyFolder, folderOf, readKeyFolders } from './key-folders';

/** A value has at most 16 KiB, so a batch stays below the size of those that are read from tables. */
const BATCH_ROWS = 100;

/** What became of the entered keys that servers use. */
export interface KeyCounts {
  /** These are in the backup or the copy, as ciphertext. */
  included: number;
  /** These were in no folder and not in the database: they are in Vault, or lost. */
  leftOut: number;
}

/**
 * Takes the entered keys in folders along in a backup or a copy. They travel as the rows that the
 * store `"database"` would have written, so they are never in the clear.
 */
export class KeyPacker {
  counts: KeyCounts = { included: 0, leftOut: 0 };

  private constructor(
    private readonly folders: string[],
    private readonly values: Map<string, string>,
    private readonly keyring: Keyring,
  ) {}

  /** Call it before the database is read, since a key that is replaced after that leaves its folder. */
  static async start({ settings, dataDir }: Configuration): Promise<KeyPacker> {
    const folders = [defaultKeyFolder(dataDir), folderOf(settings.secretStore) ?? []].flat();
    return new KeyPacker(folders, await readKeyFolders(folders), new Keyring(settings));
  }

  /** The rows to add to `mcp.secrets`. */
  readonly rows: MoreRows = (sql) => this.pack(sql);

  private async *pack(sql: Sql): AsyncIterable<RowBatch> {
    const keys = await keysInUse(sql);
    await readKeyFolders(this.folders, this.values);
    const outside = keys.filter(({ isInDatabase }) => !isInDatabase);
    const sealed = outside.flatMap(({ tenantId, key }) => {
      const value = this.values.get(storageName(key, tenantId));
      return value === undefined ? [] : [[tenantId, key, this.seal(value, tenantId, key)]];
    });
    const leftOut = outside.length - sealed.length;
    this.counts = { included: keys.length - leftOut, leftOut };

    for (let start = 0; start < sealed.length; start += BATCH_ROWS) {
      const rows = await sql.query<{ row: string }>(
        'SELECT t::text AS row FROM unnest($1::text[], $2::text[], $3::text[]) t',
        columnsOf(sealed.slice(start, start + BATCH_ROWS)),
      );
      yield { table: 'secrets', rows: rows.map(({ row }) => row) };
    }
  }

  private seal(value: string, tenantId: string, key: string): string {
    if (this.keyring.currentId) return this.keyring.seal(value, [tenantId, key]);
    throw new Error(
      'The keys that customers entered are only taken along encrypted, and there is no encryption ' +
        `key. Set Tracon__Mcp__EncryptionKeys as for the server, or put ${KEY_FILE} back.`,
    );
  }
}

/** The entered keys that servers use, with whether the value of each is in `mcp.secrets`. */
export async function keysInUse(sql: Sql, tenantId?: string) {
  const [schema] = await sql.query<{ hasKeys: boolean }>(
    `SELECT to_regclass('mcp.entered_keys') IS NOT NULL AS "hasKeys"`,
  );
  if (!schema?.hasKeys) return [];
  return sql.query<{ tenantId: string; key: string; isInDatabase: boolean }>(
    `SELECT tenant_id AS "tenantId", key, sealed IS NOT NULL AS "isInDatabase"
     FROM mcp.entered_keys LEFT JOIN mcp.secrets USING (tenant_id, key)
     WHERE server_id IS NOT NULL AND ($1::text IS NULL OR tenant_id = $1)`,
    [tenantId ?? null],
  );
}
