import { Pool } from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { connect } from '../database/data-source';

it("finds the connection options in `master`, the pool of TypeORM's driver", async () => {
  const dataSource = await connect({ embedded: ':memory:' });
  onTestFinished(() => dataSource.destroy());

  const { master } = dataSource.driver as unknown as { master: Pool };
  expect(master).toBeInstanceOf(Pool);
  expect(master.options).toMatchObject({ user: 'postgres' });
});
