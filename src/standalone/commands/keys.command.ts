import { type Command, InvalidArgumentError } from 'commander';
import { type McpRole, ROLES } from '../../core/common/caller';
import type { NewApiKey } from '../access/api-key';
import { JSON_FLAG, TENANT_FLAG, printJson, printTable, run } from './shared';

type CreateFlags = Omit<NewApiKey, 'groups'> & { group?: string[]; json?: true };

export function addKeysCommand(program: Command): void {
  const keys = program.command('keys').description('manage API keys, also while the server runs');

  keys
    .command('create')
    .description('make a key, and print it this once')
    .option('--role <role>', ROLES.join(', '), parseRole, 'agent')
    .option(...TENANT_FLAG)
    .option('--user <id>', 'who the key acts as (default: a user of its own)')
    .option('--toolset <name>', 'confine the key to this toolset')
    .option('--group <name>', 'a group that the key is in; repeat it for more', collect)
    .option('--description <text>', 'what the key is for')
    .option(...JSON_FLAG)
    .action(async ({ json, group, ...fields }: CreateFlags, command: Command) => {
      const created = await run(command, 'createKey', { ...fields, groups: group });
      if (json) return printJson(created);
      // The key alone goes to standard output, for KEY=$(mcp-catalog keys create).
      const { id, role, userId, tenantId, key } = created;
      console.error(`Key ${id} is for ${userId}, ${role} of ${tenantId}. It is shown only now:`);
      console.log(key);
    });

  keys
    .command('list')
    .description('list the keys, without their values')
    .option('--tenant <id>', 'only this tenant (default: all)')
    .option(...JSON_FLAG)
    .action(async ({ tenant, json }: { tenant?: string; json?: true }, command: Command) => {
      const all = await run(command, 'listKeys', { tenant });
      if (json) return printJson(all);
      printTable(
        [
          'ID',
          'KEY',
          'TENANT',
          'USER',
          'ROLE',
          'TOOLSET',
          'GROUPS',
          'CREATED',
          'STATE',
          'DESCRIPTION',
        ],
        all.map((key) => [
          key.id,
          `...${key.endsWith}`,
          key.tenantId,
          key.userId,
          key.role,
          key.toolset,
          key.groups.join(', ') || null,
          key.createdAt.slice(0, 10),
          key.revokedAt ? 'revoked' : 'active',
          key.description,
        ]),
      );
    });

  keys
    .command('revoke')
    .description('stop a key from working, on every replica')
    .argument('<id>', 'the id that `keys list` shows, or the key itself')
    .option(...JSON_FLAG)
    .action(async (idOrKey: string, { json }: { json?: true }, command: Command) => {
      const key = await run(command, 'revokeKey', { idOrKey });
      if (json) printJson(key);
      else console.log(`Key ${key.id} is revoked.`);
    });
}

function collect(item: string, earlier: string[] = []): string[] {
  return [...earlier, item];
}

function parseRole(text: string): McpRole {
  const role = ROLES.find((name) => name === text.trim().toLowerCase());
  if (role) return role;
  throw new InvalidArgumentError(`It must be one of ${ROLES.join(', ')}.`);
}
