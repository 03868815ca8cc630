import type { McpCaller } from '../../../../core/common/caller';
import type { McpServerAccess } from '../../../../registry/servers/server-definition';
import { splitList } from '../ui/format';

export type AccessValues = ReturnType<typeof accessValuesOf>;

export function accessValuesOf(access: McpServerAccess | null = null) {
  return {
    isLimited: access !== null,
    users: access?.users.join('\n') ?? '',
    groups: access?.groups.join('\n') ?? '',
  };
}

export function accessOf(values: AccessValues, stored?: McpServerAccess | null) {
  if (!values.isLimited) return null;
  return {
    users: idsIn(values.users, stored?.users),
    groups: idsIn(values.groups, stored?.groups),
  };
}

/** Commas separate ids, except in one that is stored with them or in a name such as `cn=a,ou=b`. */
export function idsIn(text: string, stored: readonly string[] = []): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .flatMap((line) => (stored.includes(line) || /^\w+=/.test(line) ? [line] : splitList(line)));
}

/** Whether `access` lets the caller use a server, whatever their role. It only decides what to show. */
export function isNamed({ userId, groups = [] }: McpCaller, access: McpServerAccess | null) {
  return (
    !access || access.users.includes(userId) || groups.some((it) => access.groups.includes(it))
  );
}
