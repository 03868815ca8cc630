const DAY = 86_400_000;

/**
 * Adds `count` calls to a tenant's log, `spacing` ms apart until `end`: 50 users, 10 servers of 20 tools,
 * durations of 10 ms to 3 s, and one failure in a hundred. Returns the time of the call in the middle.
 */
export async function fillCallLog(query, tenant, count, spacing = 100, end = Date.now()) {
  const start = Math.floor(end - count * spacing);
  await query(
    `INSERT INTO mcp.calls (tenant_id, id, started_at, user_id, server, tool, request_bytes,
       response_bytes, duration_ms, failure)
     SELECT $1, (lpad(to_hex(ms), 12, '0') || '70008000' || lpad(to_hex(n), 12, '0'))::uuid,
       to_timestamp(ms / 1000::float8), 'user' || n % 50, 'server' || n / 50 % 10,
       'server' || n / 50 % 10 || '_tool' || n % 20, 100, 1000, 10 * 300 ^ (n % 997 * 389 % 997 / 997::float8),
       CASE WHEN n % 101 = 0 THEN 'failed' END
     FROM generate_series(1, $2::int) n, LATERAL (SELECT $3::bigint + (n * $4::float8)::bigint AS ms) time`,
    [tenant, count, start, spacing],
  );
  // These calls were written past the module, so it has to sum up their time again.
  await query(
    'UPDATE mcp.usage_coverage SET until = greatest(since, least(until, $1::bigint / 900000 * 900000))',
    [start],
  );
  await query('VACUUM ANALYZE mcp.calls');
  return new Date(start + (count / 2) * spacing).toISOString();
}

/** Gives an empty table the partitions that it has after running for some days. Returns the start of the first. */
export async function partitionPastDays(query, table, days) {
  const today = Math.floor(Date.now() / DAY) * DAY;
  await query('SELECT mcp.drop_partition($1, $2)', [table, `${table}_first`]);
  for (let day = today - days * DAY; day <= today + 2 * DAY; day += DAY)
    await query('SELECT mcp.add_partition($1, $2, $3)', [table, day, day + DAY]);
  return today - days * DAY;
}
