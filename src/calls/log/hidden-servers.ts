/** What one caller is not shown of a tenant's history: other users' rows about these servers of the tenant. */
export interface HiddenServers {
  names: string[];
  userId: string;
}

/** The condition that leaves them out, on a table with `server`, `is_personal`, `tool` and `user_id`. Its parameter is `hiddenParameter`. */
export function notHidden(parameter: string): string {
  return `(user_id = (${parameter}::text[])[1] OR ${openToAll(parameter)})`;
}

/** The same without regard to whose row it is. */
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
