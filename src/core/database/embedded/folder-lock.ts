import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, realpath, rm, symlink } from 'node:fs/promises';
import { type Server, connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { contentHash } from '../../common/json/json';
import { makePrivateFolder } from '../durable-files';

const LOCK = /^lock-[0-9a-f]{12}$/;

export class FolderInUseError extends Error {
  constructor(folder: string) {
    super(
      `The embedded database in ${folder} is in use by another process. ` +
        'Stop that process, or use PostgreSQL to run several.',
    );
  }
}

export type Unlock = () => Promise<void>;

/**
 * Two processes on one folder would silently lose each other's writes. The lock is a listening
 * socket, so unlike a lock file it ends with its process, however that ends, and never goes stale.
 */
export async function lockFolder(path: string): Promise<Unlock> {
  await makePrivateFolder(path);
  const folder = await realpath(path);
  return process.platform === 'win32' ? lockByPipe(folder) : lockBySocket(folder);
}

/** Whether some process holds the lock. */
export async function isLocked(path: string): Promise<boolean> {
  try {
    const folder = await realpath(path);
    if (process.platform === 'win32') return await isListening(pipeOf(folder));
    const locks = (await readdir(folder)).filter((name) => LOCK.test(name));
    const answers = await withShortPath(folder, (shortcut) =>
      Promise.all(locks.map((name) => isListening(join(shortcut, name)))),
    );
    return answers.includes(true);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}

/** The named pipe that stands in for a socket in this folder on Windows. */
export function pipeOf(folder: string): string {
  return `\\\\.\\pipe\\mcp-catalog-${contentHash(folder)}`;
}

async function lockByPipe(folder: string): Promise<Unlock> {
  const server = await listen(pipeOf(folder)).catch(() => {
    throw new FolderInUseError(folder);
  });
  return async () => void server.close();
}

/** Each process listens first and then looks for others, so two can never both miss each other. */
async function lockBySocket(folder: string): Promise<Unlock> {
  const own = `lock-${randomBytes(6).toString('hex')}`;
  return withShortPath(folder, async (shortcut) => {
    const server = await listen(join(shortcut, own));
    const unlock = async () => {
      server.close();
      await rm(join(folder, own), { force: true });
    };
    for (const other of await readdir(folder)) {
      if (!LOCK.test(other) || other === own) continue;
      if (await isListening(join(shortcut, other))) {
        await unlock();
        throw new FolderInUseError(folder);
      }
      await rm(join(folder, other), { force: true });
    }
    return unlock;
  });
}

/** A socket's path is limited to about 100 bytes, which that of its folder may exceed. */
export async function withShortPath<Result>(
  folder: string,
  use: (shortcut: string) => Promise<Result>,
): Promise<Result> {
  const shortcut = join(tmpdir(), `mcp-${randomBytes(6).toString('hex')}`);
  await symlink(resolve(folder), shortcut);
  return use(shortcut).finally(() => rm(shortcut));
}

async function listen(path: string): Promise<Server> {
  // Exclusive, or the workers of a Node cluster would share one socket.
  const server = createServer((socket) => socket.destroy()).listen({ path, exclusive: true });
  await once(server, 'listening');
  return server.unref();
}

function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(
      () => true,
      ({ code }: NodeJS.ErrnoException) => code !== 'ECONNREFUSED' && code !== 'ENOENT',
    )
    .finally(() => socket.destroy());
}
