// Runs PGlite on a thread of its own: its queries are synchronous and would stall the host's event
// loop, and it cannot load inside Jest's sandbox. Plain JavaScript, so that Node can start this
// file from the sources as well as from the build.
const { parentPort, workerData } = require('node:worker_threads');
const { PGlite } = require('@electric-sql/pglite');

/** @param {import('node:worker_threads').MessagePort} port */
async function serve(port) {
  const { dataDir, template } = workerData;
  const engine = await PGlite.create({ dataDir, loadDataDir: template });
  port.postMessage(dataDir || template ? undefined : await engine.dumpDataDir('none'));

  port.on('message', (/** @type {Uint8Array[] | 'close'} */ messages) => {
    if (messages === 'close') return void engine.close().then(() => port.close());
    void engine.runExclusive(async () => {
      const replies = [];
      for (const message of messages) {
        replies.push(Buffer.from(await engine.execProtocolRaw(message)));
      }
      port.postMessage(Buffer.concat(replies));
    });
  });
}

if (parentPort) void serve(parentPort);
