import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { AuditEntry } from '../../src/core/audit/audit-entry.entity';
import { Database } from '../../src/core/database/database';
import { type TestApp, startApp } from '../support/app';

let app: TestApp;
beforeAll(async () => void (app = await startApp()));
afterAll(() => app.close());

it.each([
  ['repository.save()', (rows: any, entry: object) => rows.save(entry)],
  ['manager.save()', (rows: any, entry: object) => rows.manager.save(AuditEntry, entry)],
])('undoes %s with the transaction around it, or commits it with it', async (_, save) => {
  const database = app.get(Database);
  const repository = database.dataSource.getRepository(AuditEntry);
  const tenantId = app.tenant().id;
  const write = (tx: any) => {
    const entry = { tenantId, id: randomUUID(), at: new Date(), action: 'a', target: 'b' };
    return tx.using(repository, (rows: any) => save(rows, { ...entry, details: {} }));
  };
  const count = (sql: any) => sql.using(repository, (rows: any) => rows.countBy({ tenantId }));

  const failing = database.transaction(async (tx) => {
    await write(tx);
    expect(await count(tx)).toBe(1);
    throw new Error('Changed my mind');
  });
  await expect(failing).rejects.toThrow('Changed my mind');
  expect(await count(database)).toBe(0);

  await database.transaction(write);
  expect(await count(database)).toBe(1);
});
