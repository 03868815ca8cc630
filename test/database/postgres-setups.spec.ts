import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { Logger } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { expect, it, onTestFinished, vi } from 'vitest';
import { McpModule } from '../../src';
import { connect } from '../../src/core/database/data-source';
import { migrate, verifySchema } from '../../src/core/database/migrator';
import { ChangeFeed } from '../../src/core/events/change-feed';
import { EventBus } from '../../src/core/events/event-bus';
import { withDatabase } from '../../src/standalone/connect';
import { testOptions } from '../../src/testing';
import { startApp } from '../support/app';
import { POSTGRES_URL, createDatabase } from '../support/database';

it.skipIf(!POSTGRES_URL)('migrates as a role that owns only the schema', async () => {
  const { options, drop } = await createDatabase();
  const role = `role_${randomUUID().slice(0, 8)}`;
  const administer = (text: string, where = options) => withDatabase(where, (d) => d.query(text));
  await administer(`CREATE ROLE ${role} LOGIN PASSWORD 'secret'`);
  onTestFinished(async () => {
    await drop();
    await administer(`DROP ROLE ${role}`, { url: POSTGRES_URL });
  });
  const url = Object.assign(new URL(options.url), { username: role, password: 'secret' }).href;

  await expect(withDatabase({ url }, migrate)).rejects.toThrow('CREATE SCHEMA mcp AUTHORIZATION');
  await administer(`CREATE SCHEMA mcp AUTHORIZATION ${role}`);
  await withDatabase({ url }, migrate);
  await withDatabase({ url }, verifySchema);
});

it.each([
  { url: 'postgres://me:planted@127.0.0.1:1,127.0.0.1:2/x?target_session_attrs=read-write' },
  { url: 'postgres://127.0.0.1,127.0.0.1/x' },
  { url: 'postgres:///x?host=127.0.0.1,127.0.0.1' },
  { host: '127.0.0.1,127.0.0.1' },
])('names the fix for several hosts in %j', async (database) => {
  await expect(connect(database)).rejects.toThrow(/^The database settings name several hosts/);
});

it('names the fix for a self-signed certificate', async ({ skip }) => {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=db -keyout -';
  const { stdout: pem, status } = spawnSync('openssl', request.split(' '));
  if (status !== 0) skip('It needs openssl.');
  // PostgreSQL agrees to TLS with the letter S.
  const server = createServer((socket) =>
    socket.once('data', () => {
      socket.write('S');
      new TLSSocket(socket, { isServer: true, key: pem, cert: pem }).on('error', () => {});
    }),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  // The driver warns that it will change what this mode means.
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warning.mockRestore());
  const url = `postgres://me:a,b@127.0.0.1:${server.address().port}/x?sslmode=require`;
  await expect(connect({ url })).rejects.toThrow(/self.signed.*sslrootcert=FILE.*no-verify/);
});

it('does not log a schema mismatch as a failure to connect', async () => {
  const { options, drop } = await createDatabase();
  onTestFinished(drop);
  onTestFinished(() => Logger.overrideLogger(false));
  const logs: string[] = [];
  const keep = (message) => void logs.push(String(message));
  const started = NestFactory.createApplicationContext(
    McpModule.forRoot(testOptions({ database: options, migrations: 'verify', http: false })),
    { abortOnError: false, logger: { log() {}, warn: keep, error: keep } },
  );
  await expect(started).rejects.toThrow('Run `mcp-catalog migrate`');
  expect(logs).toEqual([expect.stringContaining('Run `mcp-catalog migrate`')]);
});

it.skipIf(!POSTGRES_URL)(
  'delivers no change that came with a dump of another cluster',
  async () => {
    const app = await startApp();
    onTestFinished(app.close);
    let delivered = 0;
    app.get(EventBus).on('cache.reset', () => delivered++);
    const insert = (xid: string) =>
      app.sql(
        `INSERT INTO mcp.changes (xid, token, events)
       VALUES (${xid}, gen_random_uuid(), '[["cache.reset", {}]]')`,
      );
    await insert(`'99999999999'`);
    await insert('DEFAULT');
    for (let polls = 0; polls < 3; polls++) await app.get(ChangeFeed).catchUp();
    expect(delivered).toBe(1);
    await expect.poll(() => app.sql('SELECT FROM mcp.changes')).toHaveLength(1);

    // A replica that stays up during the restore has read further than the new cluster has come.
    await expect
      .poll(() => {
        if (delivered === 1) app.get(ChangeFeed).snapshot = '99999999999:99999999999:';
        return app
          .get(ChangeFeed)
          .catchUp()
          .then(() => delivered);
      })
      .toBe(2);
  },
);
