import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { CommonFlags } from '../configuration';
import { KEY_FILE } from '../key-file';
import { printRowCounts } from './shared';

const KEYS = 'Tracon__Mcp__EncryptionKeys';

export function addBackupCommands(program: Command): void {
  program
    .command('backup <file>')
    .description('write all data to a new file; the server may be running')
    .action(async (file: string, _, command: Command) => {
      const { database, keyFile, backUp } = await load(command);
      printRowCounts(await backUp(database, file));
      console.log(
        `\nWrote ${file}. OAuth sign-ins in it are encrypted, and the key is not in it: keep a ` +
          `copy of ${existsSync(keyFile) ? keyFile : KEYS}, apart from the backup.`,
      );
    });

  program
    .command('restore <file>')
    .description('fill an empty database from a backup')
    .action(async (file: string, _, command: Command) => {
      const { database, keyFile, restore } = await load(command);
      printRowCounts(await restore(database, file));
      console.log(
        `\nRestored ${file}. OAuth sign-ins need the key that they were stored with: before you ` +
          `start the server, put it in ${keyFile} or in ${KEYS}.`,
      );
    });
}

async function load(command: Command) {
  const { readConfiguration } = await import('../configuration');
  const { settings, dataDir } = await readConfiguration(command.optsWithGlobals<CommonFlags>());
  const keyFile = join(dataDir, KEY_FILE);
  return { database: settings.database, keyFile, ...(await import('../backups')) };
}
