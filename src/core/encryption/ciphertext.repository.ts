import { Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { KEY_ID_BYTES, type SealContext, sealedBytes, sealedText } from './keyring';

const PAGE_SIZE = 500;

/** A table with ciphertext in its column `sealed`. The names go into SQL, so they must be constants. */
export interface SealedTable {
  /** Its name in the schema `mcp`. */
  name: string;
  primaryKey: string[];
  /** The columns whose values, in this order, are the context that a row was sealed with. */
  context: string[];
  /** True if the column is `bytea`, and not `text`. */
  isBinary?: true;
}

export interface Ciphertext {
  /** The row's primary key, by column. */
  key: Record<string, unknown>;
  context: SealContext;
  sealed: string;
}

/** Reads and replaces the ciphertext of all tenants, since the keys belong to the whole installation. */
@Injectable()
export class CiphertextRepository {
  constructor(private readonly database: Database) {}

  /** The next page of rows that were sealed with any key but this one. */
  async notUnder(keyId: string, table: SealedTable, after?: Ciphertext): Promise<Ciphertext[]> {
    const { name, primaryKey, context, isBinary } = table;
    const isUnder = isBinary
      ? `substr(sealed, 1, ${KEY_ID_BYTES}) = decode($1, 'hex')`
      : 'starts_with(sealed, $1)';
    const last = after ? primaryKey.map((column) => after.key[column]) : [];
    const placeholders = last.map((_, index) => `$${index + 2}`);
    const rows = await this.database.query<
      Omit<Ciphertext, 'sealed'> & { sealed: string | Buffer }
    >(
      `SELECT sealed, ARRAY[${context.map((column) => `${column}::text`).join()}] AS context,
         jsonb_build_object(${primaryKey.map((column) => `'${column}', ${column}`).join()}) AS key
       FROM mcp.${name} AS stored
       WHERE NOT ${isUnder}
         ${after ? `AND (${primaryKey.join()}) > (${placeholders.join()})` : ''}
       ORDER BY ${columnsIn('stored', primaryKey)} LIMIT ${PAGE_SIZE}`,
      [keyId, ...last],
    );
    return rows.map(({ sealed, ...row }) => ({
      ...row,
      sealed: typeof sealed === 'string' ? sealed : sealedText(sealed),
    }));
  }

  /** Skips a row whose ciphertext has changed since it was read, so that no newer write is undone. */
  async replace(table: SealedTable, changes: (Ciphertext & { resealed: string })[]): Promise<void> {
    if (changes.length === 0) return;
    const { name, primaryKey, isBinary } = table;
    const type = isBinary ? 'bytea' : 'text';
    const stored = (text: string) => (isBinary ? `\\x${sealedBytes(text).toString('hex')}` : text);
    const rows = changes.map(({ key, sealed, resealed }) => ({
      key,
      sealed: stored(sealed),
      resealed: stored(resealed),
    }));
    await this.database.query(
      `UPDATE mcp.${name} AS stored SET sealed = change.resealed
       FROM jsonb_to_recordset($1::jsonb) AS change (key jsonb, sealed ${type}, resealed ${type}),
         jsonb_populate_record(NULL::mcp.${name}, change.key) AS wanted
       WHERE (${columnsIn('stored', primaryKey)}) = (${columnsIn('wanted', primaryKey)})
         AND stored.sealed = change.sealed`,
      [JSON.stringify(rows)],
    );
  }
}

function columnsIn(alias: string, columns: string[]): string {
  return columns.map((column) => `${alias}.${column}`).join();
}
