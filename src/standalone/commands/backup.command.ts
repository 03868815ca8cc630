import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { CommonFlags } from '../configuration';
import { KEY_FILE } from '../key-file';
import { STORE_ON_POSTGRES, printRowCounts, warnOfKeysLeftOut } from './shared';

const KEYS = 'Tracon__Mcp__EncryptionKeys';

export function addBackupCommands(program: Command): void {
  program
    .command('backup <file>')
    .description('write all data to a new file; the server may be running')
    .action(async (file: string, _, command: Command) => {
      const { configuration, keyFile, backUp } = await load(command);
      const { counts, keys } = await backUp(configuration, file);
      printRowCounts(counts);
      console.log(
        `\nWrote ${file}. OAuth sign-ins and entered keys in it are encrypted, and the key is not ` +
          `in it: keep a copy of ${existsSync(keyFile) ? keyFile : KEYS}, apart from the backup.`,
      );
      warnOfKeysLeftOut(keys);
    });

  program
    .command('restore <file>')
    .description('fill an empty database from a backup')
    .action(async (file: string, _, command: Command) => {
      const { configuration, keyFile, restore } = await load(command);
      const { database, secretStore } = configuration.settings;
      const counts = await restore(database, file);
      printRowCounts(counts);
      console.log(
        `\nRestored ${file}. OAuth sign-ins and entered keys need the key that they were stored ` +
          `with: before you start the server, put it in ${keyFile} or in ${KEYS}.`,
      );
      if (counts.secrets && !secretStore) {
        console.log(`The entered keys are in the database. ${STORE_ON_POSTGRES}`);
      }
    });
}

async function load(command: Command) {
  const { readConfiguration } = await import('../configuration');
  const configuration = await readConfiguration(command.optsWithGlobals<CommonFlags>());
  const keyFile = join(configuration.dataDir, KEY_FILE);
  return { configuration, keyFile, ...(await import('../backups')) };
}
