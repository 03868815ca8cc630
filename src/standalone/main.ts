#!/usr/bin/env node
import 'reflect-metadata';
import { Command, CommanderError } from 'commander';
import { SECOND } from '../core/common/duration';
import { messageOf } from '../core/common/errors';
import { PRODUCT } from '../core/common/product';
import { addBackupCommands } from './commands/backup.command';
import { addConfigFileCommands } from './commands/config-files.command';
import { addCopyCommand } from './commands/copy.command';
import { addKeysCommand } from './commands/keys.command';
import { addMigrateCommand } from './commands/migrate.command';
import { addServeCommand } from './commands/serve.command';
import { setting } from './commands/shared';
import { addTenantsCommand } from './commands/tenants.command';
import { loadEnvFile } from './env-file';

const FAILURE = 1;
const BAD_USAGE = 2;

const VARIABLES = `
Variables, also read from ./.env:
  DATABASE_URL          PostgreSQL to use in place of the embedded database
  Tracon__Mcp__*        any module option, as in Tracon__Mcp__RefreshInterval=1m
  Tracon__McpSecrets__* the secrets that servers name

Run "mcp-catalog help serve" for the server's own options, such as --port and --demo.`;

async function main(): Promise<void> {
  loadEnvFile();
  const program = new Command('mcp-catalog')
    .description('Registers remote MCP servers, and lets agents call their tools with approval.')
    .version(PRODUCT.version)
    .addOption(setting('--data-dir <folder>', 'the embedded database and its keys', './data'))
    .addOption(setting('--secrets-dir <folder>', 'read secrets from the files in this folder'))
    .addOption(
      setting('--connectors <file>', 'offer the connectors in this JSON file').env(
        'CONNECTORS_FILE',
      ),
    )
    .option('--allow-localhost', 'allow MCP servers on this machine, for every tenant')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText('after', VARIABLES)
    .exitOverride();
  addServeCommand(program);
  addKeysCommand(program);
  addConfigFileCommands(program);
  addTenantsCommand(program);
  addMigrateCommand(program);
  addCopyCommand(program);
  addBackupCommands(program);

  // `HOST=` in a file means "not set". Taken as a value, it would listen on every interface.
  for (const { envVar } of [program, ...program.commands].flatMap(({ options }) => options)) {
    if (envVar && !process.env[envVar]?.trim()) delete process.env[envVar];
  }
  await program.parseAsync();
}

main().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
    return;
  }
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = FAILURE;
  // When Nest fails to start, it closes nothing that it has opened, and an open database would keep
  // the process alive. The delay lets output be written.
  setTimeout(() => process.exit(), SECOND).unref();
});
