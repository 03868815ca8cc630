// Starting the embedded database costs a second, and making a new cluster several, so tests share
// both. Those that name `:memory:` or an empty folder themselves still start one from nothing.
import { randomUUID } from 'node:crypto';
import { on } from 'node:events';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { DataSource } from 'typeorm';
import { dependencies } from '../../package.json';
import { connect } from '../../src/core/database/data-source';
import { EmbeddedDataSource } from '../../src/core/database/embedded/embedded-data-source';
import { buildOnce } from './build-once';

/** As the `embedded` option: an empty database in memory, on an engine that no app is using. */
export const SPARE_ENGINE = ':spare:';

const spareEngines = [];
const open = EmbeddedDataSource.open.bind(EmbeddedDataSource);

EmbeddedDataSource.open = async (folder, options) => {
  if (folder !== SPARE_ENGINE) return open(folder, options);
  const spare = spareEngines.pop();
  const source = spare ? new EmbeddedDataSource(options, spare) : await open(':memory:', options);
  const { engine } = source;
  engine.ref();
  return Object.assign(source, {
    async initialize() {
      await DataSource.prototype.initialize.call(source);
      await source.query('DISCARD ALL');
      await source.query('DROP SCHEMA IF EXISTS mcp CASCADE');
      return source;
    },
    async destroy() {
      await DataSource.prototype.destroy.call(source);
      await settle(engine);
      engine.unref();
      spareEngines.push(engine);
    },
  });
};

/**
 * An app may close in the middle of a query or a transaction. This ends both and waits for the
 * engine's last reply, which the next app would otherwise take for the answer to its own query.
 */
async function settle(engine) {
  const marker = randomUUID();
  const sql = `ROLLBACK; SELECT '${marker}'\0`;
  // A simple query in PostgreSQL's protocol: the letter Q, the length, and the text.
  const query = Buffer.from(`Q....${sql}`);
  query.writeInt32BE(query.length - 1, 1);
  engine.postMessage([new Uint8Array(query)]);
  for await (const [reply] of on(engine, 'message')) {
    if (Buffer.from(reply).includes(marker)) return;
  }
}

/** Puts a cluster that has no tables yet into a data folder. */
export async function seedDataFolder(folder: string) {
  const seed = await buildOnce('cluster', dependencies['@electric-sql/pglite'], async (embedded) =>
    (await connect({ embedded })).destroy(),
  );
  await cp(join(seed, 'postgres'), join(folder, 'postgres'), { recursive: true });
}
