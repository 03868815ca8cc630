import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Database } from '../../core/database/database';
import {
  SCHEMA_VERSION,
  migrate,
  migrationScript,
  schemaVersion,
  verifySchema,
} from '../../core/database/migrator';
import type { CommonFlags } from '../configuration';

interface MigrateFlags extends CommonFlags {
  sql?: true;
  verify?: true;
  from?: number;
}

export function addMigrateCommand(program: Command): void {
  program
    .command('migrate')
    .description('bring the database schema up to date')
    .option('--sql', 'print the SQL that is due, and change nothing')
    .addOption(
      new Option('--from <version>', 'print the SQL from this version on, without connecting')
        .argParser(parseVersion)
        .implies({ sql: true }),
    )
    .addOption(
      new Option('--verify', 'only check, and exit with 1 if the schema is not current').conflicts([
        'sql',
        'from',
      ]),
    )
    .action(async (_, command: Command) => {
      const flags = command.optsWithGlobals<MigrateFlags>();
      if (flags.from !== undefined) return console.log(script(flags.from));

      const { readConfiguration } = await import('../configuration');
      const { withDatabase } = await import('../connect');
      const { settings } = await readConfiguration(flags);
      console.log(await withDatabase(settings.database, (database) => act(database, flags)));
    });
}

async function act(database: Database, { sql, verify }: MigrateFlags): Promise<string> {
  const before = await schemaVersion(database);
  if (sql) return script(before);
  await (verify ? verifySchema : migrate)(database);
  return before === SCHEMA_VERSION
    ? `The schema is up to date, at version ${SCHEMA_VERSION}.`
    : `The schema went from version ${before} to ${SCHEMA_VERSION}.`;
}

function script(from: number): string {
  return from === SCHEMA_VERSION
    ? `-- The schema is up to date, at version ${SCHEMA_VERSION}.`
    : migrationScript(from);
}

function parseVersion(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= SCHEMA_VERSION) return Number(text);
  throw new InvalidArgumentError(`It must be from 0, an empty database, to ${SCHEMA_VERSION}.`);
}
