import { type Command, Option } from 'commander';
import type { CommonFlags } from '../configuration';
import { printRowCounts } from './shared';

export function addCopyCommand(program: Command): void {
  program
    .command('copy')
    .description('copy the embedded database into an empty PostgreSQL; stop the server first')
    .addOption(new Option('--to <url>', 'the target').env('DATABASE_URL').makeOptionMandatory())
    .action(async (_, command: Command) => {
      const { dataDir, to } = command.optsWithGlobals<CommonFlags & { to: string }>();
      const { copyToPostgres } = await import('../copy-to-postgres');
      const { counts, keyFile } = await copyToPostgres(dataDir, to);
      printRowCounts(counts);
      console.log('\nStart the server with DATABASE_URL set to the target.');
      if (!keyFile) return;
      console.log(
        `OAuth sign-ins need the key in ${keyFile}: give it to every replica as Tracon__Mcp__EncryptionKeys.`,
      );
    });
}
