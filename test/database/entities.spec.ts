import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Test } from '@nestjs/testing';
import { getMetadataArgsStorage } from 'typeorm';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Database } from '../../src/core/database/database';
import { resolveSettings } from '../../src/core/options/settings';
import { standaloneModule } from '../../src/standalone/standalone.module';
import { createDatabase } from '../support/database';

const SOURCE = fileURLToPath(new URL('../../src', import.meta.url));

let database: Database;
let close: () => Promise<void>;

// The standalone server registers all the entities of the module, and that of its API keys.
beforeAll(async () => {
  const { options, drop } = await createDatabase();
  const settings = resolveSettings({ database: options, http: false }, {});
  const imports = [await standaloneModule({ settings, dataDir: '' }, {})];
  const module = await Test.createTestingModule({ imports }).compile();
  database = module.get(Database);
  close = () => module.close().then(drop);
});
afterAll(() => close());

it('registers the entity of every *.entity.ts file, and no other', async () => {
  const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' });
  const modules = await Promise.all(
    files.filter((file) => file.endsWith('.entity.ts')).map((file) => import(join(SOURCE, file))),
  );
  const declared = modules
    .flatMap((exported) => Object.values<any>(exported))
    .filter((value) => getMetadataArgsStorage().filterTables(value).length > 0);

  const registered = database.dataSource.entityMetadatas.map(({ targetName }) => targetName);
  expect(registered.sort()).toEqual(declared.map(({ name }) => String(name)).sort());
});

it('has one entity for each table, with its columns, types, nullability and primary key', async () => {
  const migrated = await database.query<any>(
    `SELECT 'mcp.' || relname AS "table", attname AS name, format_type(atttypid, NULL) AS type,
       NOT attnotnull AS "isNullable", coalesce(attnum = ANY(conkey), false) AS "isPrimary"
     FROM pg_class
     JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
     LEFT JOIN pg_constraint ON conrelid = pg_class.oid AND contype = 'p'
     WHERE relnamespace = 'mcp'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`,
  );
  const { driver, entityMetadatas } = database.dataSource;
  const declared = entityMetadatas.flatMap(({ tablePath, columns }) =>
    columns
      .filter((column) => !column.isVirtualProperty)
      .map((column) => ({
        table: tablePath,
        name: column.databaseName,
        type: driver.normalizeType(column) + (column.isArray ? '[]' : ''),
        isNullable: column.isNullable,
        isPrimary: column.isPrimary,
      })),
  );

  const describe = ({ table, name, type, isNullable, isPrimary }: any) =>
    `${table}.${name} ${type}${isNullable ? '' : ' NOT NULL'}${isPrimary ? ' PRIMARY KEY' : ''}`;
  expect(migrated).not.toEqual([]);
  expect(declared.map(describe).sort()).toEqual(migrated.map(describe).sort());
});

it('leaves the view `mcp.servers`, which lacks some servers, to replicas of 0.1', () => {
  const readers = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.includes('migrations'))
    .filter((file) =>
      /(FROM|JOIN|INTO|UPDATE)\s+mcp\.servers\b/.test(readFileSync(join(SOURCE, file), 'utf8')),
    );
  expect(readers).toEqual([]);
});
