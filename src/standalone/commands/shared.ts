import { type Command, Option } from 'commander';
import { excerpt } from '../../core/common/text';
import type { RowCounts } from '../../core/database/table-rows';
import type { TaskInput, TaskName, TaskResult } from '../administration';
import type { CommonFlags } from '../configuration';
import type { KeyCounts } from '../entered-keys/key-packer';

export const TENANT_FLAG = ['--tenant <id>', 'the tenant (default: the default tenant)'] as const;
export const JSON_FLAG = ['--json', 'print JSON'] as const;
export const STORE_ON_POSTGRES =
  'To keep them there, start the server with Tracon__Mcp__SecretStore=database. With another store, it moves them into that.';

/** A flag that its variable can also set: `--log-format` is `LOG_FORMAT`. */
export function setting(flags: string, description: string, fallback?: unknown): Option {
  const option = new Option(flags, description).default(fallback).argParser((text) => text.trim());
  return option.env(option.name().toUpperCase().replaceAll('-', '_'));
}

/** Loads Nest only now, so that `--help` and usage errors are instant. */
export async function run<Name extends TaskName>(
  command: Command,
  name: Name,
  input: TaskInput<Name>,
): Promise<TaskResult<Name>> {
  const { runTask } = await import('../run-task');
  return runTask(command.optsWithGlobals<CommonFlags>(), name, input);
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printRowCounts(counts: RowCounts): void {
  printTable(
    ['TABLE', 'ROWS'],
    Object.entries(counts).map(([table, rows]) => [table, String(rows)]),
  );
}

export function warnOfKeysLeftOut({ leftOut }: KeyCounts): void {
  if (leftOut === 0) return;
  console.error(
    `warning: entered keys that were left out: ${leftOut}. If they are in Vault, they stay there, ` +
      "and need Vault's own backup. If they are in a folder, set Tracon__Mcp__SecretStore__Folder " +
      'as for the server, and run this again.',
  );
}

/** Aligned columns. Cells lose their control characters, which a terminal would obey. */
export function printTable(head: string[], body: (string | null)[][]): void {
  const rows = [head, ...body].map((row) => row.map((cell) => excerpt(cell ?? '-')));
  const widths = head.map((_, column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0));
  console.log(rows.map((row) => line(row).join('  ').trimEnd()).join('\n'));
}
