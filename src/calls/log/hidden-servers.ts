/** What one caller is not shown of a tenant's history: other users' rows about these servers. */
export interface HiddenServers {
  names: string[];
  userId: string;
}

/** The condition that leaves them out, on a table with `server` and `user_id`. Its parameter is `hiddenParameter`. */
export function notHidden(parameter: string): string {
  const given = `(${parameter}::text[])`;
  return `(${given} IS NULL OR server IS NULL OR user_id = ${given}[1] OR server <> ALL(${given}[2:]))`;
}

export function hiddenParameter({ names, userId }: HiddenServers): string[] | undefined {
  return names.length > 0 ? [userId, ...names] : undefined;
}
