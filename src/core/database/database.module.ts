import { Module } from '@nestjs/common';
import { TypeOrmModule, getDataSourceToken } from '@nestjs/typeorm';
import type { DataSource } from 'typeorm';
import { SECOND } from '../common/duration';
import { Settings } from '../options/settings';
import { AppliedMigration } from './applied-migration.entity';
import { DATA_SOURCE, openDataSource } from './data-source';
import { Database } from './database';

/** The time limit for one query or transaction on a PostgreSQL server. */
const TIMEOUT = 15 * SECOND;

/** The module's own data source, with the entities that the other modules register through `forFeature`. */
@Module({
  imports: [
    TypeOrmModule.forFeature([AppliedMigration], DATA_SOURCE),
    TypeOrmModule.forRootAsync({
      name: DATA_SOURCE,
      inject: [Settings],
      // `extra` only carries the settings to the factory below, which also migrates the schema.
      useFactory: (settings: Settings) => ({
        name: DATA_SOURCE,
        // Otherwise Nest logs every failure, a schema mismatch too, as "Unable to connect".
        toRetry: () => false,
        autoLoadEntities: true,
        extra: settings,
      }),
      dataSourceFactory: (options) => openDataSource(options?.extra as Settings, options?.entities),
    }),
  ],
  providers: [
    {
      provide: Database,
      inject: [getDataSourceToken(DATA_SOURCE), Settings],
      useFactory: (dataSource: DataSource, { database }: Settings) =>
        new Database(dataSource, 'embedded' in database ? undefined : TIMEOUT),
    },
  ],
  exports: [Database],
})
export class DatabaseModule {}
