// Runs PGlite on a thread of its own: its queries are synchronous and would stall the host's event
// loop, and it cannot load inside Jest's sandbox. Plain JavaScript, so that Node can start this
// file from the sources as well as from the build.
const fs = require('node:fs');
const { parentPort, workerData } = require('node:worker_threads');
const { PGlite } = require('@electric-sql/pglite');
const { NodeFS } = require('@electric-sql/pglite/nodefs');

/** The status with which PGlite unwinds after an ordinary SQL error. */
const SQL_ERROR = 100;
const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];

const DURABLE_START = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== '-F'),
  // The default method is fdatasync, which does nothing in WebAssembly.
  ...['fsync=on', 'wal_sync_method=fsync', 'min_wal_size=32MB'].flatMap((set) => ['-c', set]),
];

/** The last PANIC or FATAL message in PostgreSQL's log. */
let fatalMessage = '';

/**
 * Ends the thread at once, as a crash would, so that the next engine recovers from the log. PGlite
 * would swallow an exception and run the broken engine again, for ever.
 * @param {string} cause
 * @returns {never}
 */
function fail(cause, isDiskFull = false) {
  parentPort?.postMessage({ cause, isDiskFull });
  process.exit(1);
}

/** @param {any} error */
function crash(error) {
  return fail(fatalMessage || String(error?.message ?? error));
}

/** A data folder whose syncs reach the disk, from the first step of recovery on. */
class DurableFolder extends NodeFS {
  /**
   * @override
   * @type {NodeFS['init']}
   */
  async init(engine, options) {
    const { emscriptenOpts } = await super.init(engine, options);
    const preRun = [...(emscriptenOpts.preRun ?? []), makeDurable];
    return { emscriptenOpts: { ...emscriptenOpts, preRun } };
  }
}

/** @param {any} module Emscripten's module, whose NODEFS passes file operations on to Node. */
function makeDurable({ NODEFS }) {
  const attempt = NODEFS.tryFSOperation;
  // PostgreSQL survives some failed writes, and would then pass for healthy while it stores nothing.
  NODEFS.tryFSOperation = (/** @type {() => unknown} */ operation) =>
    attempt(() => {
      try {
        return operation();
      } catch (/** @type {any} */ error) {
        if (NO_ROOM.includes(error.code)) fail(`the disk is full (${error.code})`, true);
        throw error;
      }
    });
  NODEFS.stream_ops.fsync = (/** @type {any} */ stream) => {
    NODEFS.tryFSOperation(() => {
      if (!stream.node.isFolder) fs.fsyncSync(stream.nfd);
      else if (process.platform !== 'win32') syncFolder(NODEFS.realPath(stream.node));
    });
    return 0;
  };
}

/** @param {string} path */
function syncFolder(path) {
  const folder = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(folder);
  } finally {
    fs.closeSync(folder);
  }
}

/** @param {any} module */
function failOnCrash(module) {
  for (const name of ['_PostgresMainLoopOnce', '_PostgresMainLongJmp']) {
    const run = module[name];
    module[name] = () => {
      try {
        run();
      } catch (/** @type {any} */ error) {
        if (error?.status !== SQL_ERROR) crash(error);
        throw error;
      }
    };
  }
}

/** @param {import('node:worker_threads').MessagePort} port */
async function serve(port) {
  const { dataDir, template } = workerData;
  const engine = await PGlite.create({
    ...(dataDir && { fs: new DurableFolder(dataDir), startParams: DURABLE_START }),
    loadDataDir: template,
    onStderr(/** @type {string} */ line) {
      fatalMessage = /^[\w :.+-]*\[\d+\] (?:PANIC|FATAL): +(.*)/.exec(line)?.[1] ?? fatalMessage;
      return false;
    },
  });
  failOnCrash(engine.Module);
  port.postMessage({ dump: dataDir || template ? undefined : await engine.dumpDataDir('none') });

  /** @param {Uint8Array[]} messages */
  async function answer(messages) {
    /** @type {Buffer[]} */
    const replies = [];
    // Unlike `execProtocolRaw`, this neither parses the replies nor keeps them for ever.
    const onRawData = (/** @type {Uint8Array} */ bytes) => void replies.push(Buffer.from(bytes));
    for (const message of messages) {
      await engine.execProtocolRawStream(message, { onRawData, syncToFs: false });
    }
    port.postMessage(Buffer.concat(replies));
  }

  port.on('message', (/** @type {Uint8Array[] | 'close'} */ messages) => {
    if (messages === 'close') engine.close().then(() => port.close(), crash);
    else engine.runExclusive(() => answer(messages)).catch(crash);
  });
}

if (parentPort) serve(parentPort).catch(crash);
