import { messageOf } from '../core/common/errors';
import { connect } from '../core/database/data-source';
import { Database } from '../core/database/database';
import type { Settings } from '../core/options/settings';

/** Connects for one piece of work, without touching the schema. */
export async function withDatabase<Result>(
  options: Settings['database'],
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  const dataSource = await connect(options).catch((error: unknown) => {
    if ('embedded' in options) throw error;
    // The driver's own errors, such as a bare ECONNREFUSED, do not say what they concern.
    const causes: unknown[] = error instanceof AggregateError ? error.errors : [error];
    const cause = causes.map(messageOf).join('; ');
    throw new Error(`Cannot connect to PostgreSQL: ${cause}. Check DATABASE_URL.`);
  });
  try {
    return await work(new Database(dataSource));
  } finally {
    await dataSource.destroy();
  }
}
