import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { chmod, mkdir, realpath } from 'node:fs/promises';
import { type IncomingMessage, type Server, createServer, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { messageOf } from '../core/common/errors';
import { pipeOf, withShortPath } from '../core/database/embedded/folder-lock';
import type { Administration, TaskInput, TaskName, TaskResult } from './administration';

// The embedded database admits one process, so a command asks the running server to do its work.
// The socket needs no sign-in: only the owner of its folder can reach it, and that user could read
// the database anyway.

const FOLDER = 'control';
const SOCKET = 'socket';
const NO_SERVER = ['ENOENT', 'ECONNREFUSED'];

interface Question {
  name: TaskName;
  input: TaskInput<TaskName>;
}

/**
 * Serves the control socket. Call it only while holding the database, since it replaces any socket
 * that is already there.
 */
export async function serveControl(
  dataDir: string,
  administration: Administration,
): Promise<Server> {
  const folder = join(dataDir, FOLDER);
  await mkdir(folder, { recursive: true });
  await chmod(folder, 0o700);
  const removeSocket = () => rmSync(join(folder, SOCKET), { force: true });
  removeSocket();

  const server = createServer((question, response) => {
    void (json(question) as Promise<Question>)
      .then(({ name, input }) => administration.run(name, input))
      .then(
        (result) => ({ result }),
        (error: unknown) => ({ error: messageOf(error) }),
      )
      .then((answer) => response.end(JSON.stringify(answer)));
  });
  await atSocket(folder, (path) => once(server.listen(path), 'listening'));
  return server.once('close', removeSocket);
}

/** Undefined if no server is running on this folder. */
export async function askServer<Name extends TaskName>(
  dataDir: string,
  name: Name,
  input: TaskInput<Name>,
): Promise<{ result: TaskResult<Name> } | undefined> {
  const folder = join(dataDir, FOLDER);
  if (!existsSync(folder)) return undefined;
  let response: IncomingMessage;
  try {
    [response] = (await atSocket(folder, (socketPath) => {
      const question = request({ socketPath, method: 'POST', agent: false });
      return once(question.end(JSON.stringify({ name, input })), 'response');
    })) as [IncomingMessage];
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (NO_SERVER.includes(code)) return undefined;
    throw new Error(`The server running on ${dataDir} did not answer (${code}).`);
  }
  const answer = (await json(response)) as { result: TaskResult<Name> } | { error: string };
  if ('error' in answer) throw new Error(answer.error);
  return answer;
}

async function atSocket<Result>(path: string, use: (socket: string) => Promise<Result>) {
  const folder = await realpath(path);
  // By default only a named pipe's creator and administrators may write to it.
  if (process.platform === 'win32') return use(pipeOf(folder));
  return withShortPath(folder, (shortcut) => use(join(shortcut, SOCKET)));
}
