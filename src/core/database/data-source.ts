import { type ColumnType, DataSource, type DataSourceOptions } from 'typeorm';
import { SECOND } from '../common/duration';
import type { Settings } from '../options/settings';
import { cannotConnect, requireOneHost } from './connection-errors';
import { Database } from './database';
import { EmbeddedDataSource } from './embedded/embedded-data-source';
import { migrate, verifySchema } from './migrator';

/**
 * The name of our data source. With a name of its own, it never replaces the host's default one.
 */
export const DATA_SOURCE = 'nestjs-mcp-catalog';

/** Connects, without touching the schema. */
export async function connect(
  database: Settings['database'],
  entities: DataSourceOptions['entities'] = [],
): Promise<DataSource> {
  if (!('embedded' in database)) requireOneHost(database);
  const own = { type: 'postgres', entities, installExtensions: false } as const;
  const dataSource =
    'embedded' in database
      ? await EmbeddedDataSource.open(database.embedded, { ...own, username: 'postgres' })
      : new DataSource({
          applicationName: DATA_SOURCE,
          connectTimeoutMS: 5 * SECOND,
          ...database,
          ...own,
          extra: { keepAlive: true, ...database.extra },
        });
  // TypeORM refuses an entity with a column type that it does not list, and the change feed has one.
  dataSource.driver.supportedDataTypes.push('xid8' as ColumnType);
  return dataSource.initialize().catch(async (error: unknown) => {
    if (!('embedded' in database)) throw cannotConnect(error);
    await dataSource.destroy();
    throw error;
  });
}

/** Connects, and migrates or verifies the schema. */
export async function openDataSource(
  { database, migrations }: Pick<Settings, 'database' | 'migrations'>,
  entities?: DataSourceOptions['entities'],
): Promise<DataSource> {
  const dataSource = await connect(database, entities);
  try {
    await (migrations === 'run' ? migrate : verifySchema)(new Database(dataSource));
    return dataSource;
  } catch (error) {
    await dataSource.destroy();
    throw error;
  }
}
