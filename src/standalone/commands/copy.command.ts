import { type Command, Option } from 'commander';
import type { CommonFlags } from '../configuration';
import { STORE_ON_POSTGRES, printRowCounts, warnOfKeysLeftOut } from './shared';

export function addCopyCommand(program: Command): void {
  program
    .command('copy')
    .description('copy the embedded database into an empty PostgreSQL; stop the server first')
    .addOption(new Option('--to <url>', 'the target').env('DATABASE_URL').makeOptionMandatory())
    .action(async (_, command: Command) => {
      const flags = command.optsWithGlobals<CommonFlags & { to: string }>();
      const { copyToPostgres } = await import('../copy-to-postgres');
      const { counts, keys, keyFile } = await copyToPostgres(flags, flags.to);
      printRowCounts(counts);
      console.log('\nStart the server with DATABASE_URL set to the target.');
      if (keys.included > 0) {
        console.log(
          `Entered keys in the target, encrypted: ${keys.included}. ${STORE_ON_POSTGRES}`,
        );
      }
      warnOfKeysLeftOut(keys);
      if (!keyFile) return;
      console.log(
        `OAuth sign-ins and entered keys need the key in ${keyFile}: give it to every replica as Tracon__Mcp__EncryptionKeys.`,
      );
    });
}
