/** What one caller is not shown of a tenant's history: other users' rows about these servers of the tenant. */
export interface HiddenServers {
  names: string[];
  userId: string;
}

/**
 * The SQL condition that leaves hidden rows out, on a table with `server`, `is_personal`, `tool` and
 * `user_id`. `parameter` is the placeholder for the value of `hiddenParameter`.
 */
export function notHidden(parameter: string): string {
  return `(user_id = (${parameter}::text[])[1] OR ${openToAll(parameter)})`;
}

/** Like `notHidden`, but it also leaves out the caller's own rows about hidden servers. */
export function openToAll(parameter: string): string {
  const given = `(${parameter}::text[])`;
  // A call that was refused before its target was found has no server, but its tool's name tells.
  const isAboutOne = `EXISTS (SELECT FROM unnest(${given}[2:]) AS hidden
    WHERE coalesce(server = hidden, starts_with(tool, hidden || '_')))`;
  return `(${given} IS NULL OR is_personal OR NOT ${isAboutOne})`;
}

export function hiddenParameter({ names, userId }: HiddenServers): string[] | undefined {
  return names.length > 0 ? [userId, ...names] : undefined;
}
