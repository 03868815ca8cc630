import { hasCode, messageOf } from '../core/common/errors';
import { connect } from '../core/database/data-source';
import { Database } from '../core/database/database';
import type { Settings } from '../core/options/settings';

/** Connects for one piece of work, without touching the schema. */
export async function withDatabase<Result>(
  options: Settings['database'],
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  const dataSource = await connect(options);
  try {
    return await work(new Database(dataSource));
  } catch (error) {
    if (!hasCode(error, 'unavailable')) throw error;
    // An operator needs the cause, such as a full disk, which a tenant is not told.
    throw new Error(`The database failed: ${messageOf((error as Error).cause ?? error)}`);
  } finally {
    await dataSource.destroy();
  }
}
