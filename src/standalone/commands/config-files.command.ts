import type { Command } from 'commander';
import { excerpt } from '../../core/common/text';
import type { ImportOptions } from '../../registry/config-files/import-options.dto';
import type {
  McpImportEntry,
  McpImportedSecret,
  McpImportReport,
} from '../../registry/config-files/import-report';
import { readTextFile } from '../text-file';
import { JSON_FLAG, TENANT_FLAG, printJson, run } from './shared';

type ImportFlags = ImportOptions & { tenant?: string; json?: true; strict?: true };

export function addConfigFileCommands(program: Command): void {
  program
    .command('import')
    .description(
      "add the remote servers in an MCP client's config file or a registry's server.json",
    )
    .argument('<file>', 'the config file, or - for standard input')
    .option('--dry-run', 'report what would happen, and save nothing')
    .option('--overwrite', 'replace servers that exist and differ')
    .option('--strict', 'exit with 1 if any entry is skipped, not only if all are')
    .option(...TENANT_FLAG)
    .option(...JSON_FLAG)
    .action(async (path: string, { json, strict, ...options }: ImportFlags, command: Command) => {
      const report = await run(command, 'import', { ...options, file: await readTextFile(path) });
      (json ? printJson : printReport)(report);
      const skipped = report.entries.filter(({ outcome }) => outcome === 'skipped').length;
      if (skipped > 0 && (strict || skipped === report.entries.length)) process.exitCode = 1;
    });

  program
    .command('export')
    .description('print the servers as a file that `import` reads back')
    .option(...TENANT_FLAG)
    .action(async ({ tenant }: { tenant?: string }, command: Command) => {
      printJson(await run(command, 'export', { tenant }));
    });
}

function printReport({ dryRun, entries }: McpImportReport): void {
  const lines = entries.flatMap(linesOf);
  if (entries.length === 0) lines.push('The file lists no servers.');
  if (dryRun) lines.push('', 'This was a dry run: nothing is saved.');
  console.log(lines.join('\n'));
}

function linesOf(entry: McpImportEntry) {
  const { source, name, outcome, reason, endpoint, secrets, changes, notes } = entry;
  const title = name === null || name === source ? source : `${source} as ${name}`;
  const changed = changes.map(
    ({ field, before, after }) => `${field}: ${JSON.stringify(before)} → ${JSON.stringify(after)}`,
  );
  const details = [reason ?? [], changed, secrets.map(adviceOn), notes].flat();
  return [
    `${outcome.padEnd(10)} ${title}${endpoint ? `  ${endpoint}` : ''}`,
    ...details.map((detail) => `${' '.repeat(12)} ${excerpt(detail, 2000)}`),
  ];
}

/** Only an entered key has no variable. */
function adviceOn({ field, variable, hint, resolved }: McpImportedSecret): string {
  if (variable === null)
    return resolved
      ? `Uses the key that was entered for ${field}.`
      : `Enter the key for ${field} again.`;
  return resolved ? `Uses ${variable}, which is set.` : `Set ${variable} to ${hint}.`;
}
