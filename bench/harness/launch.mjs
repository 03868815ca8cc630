import { fork } from 'node:child_process';
import { once } from 'node:events';
import { PEM_FILE } from './certificate.mjs';

/** Runs a file of `programs/` in its own process. Returns its exports as functions, and `kill`. */
export async function launch(program, { peer = false } = {}) {
  const child = fork(new URL('child.mjs', import.meta.url), [program], {
    // Under load the peers warn of their abort listeners, and printing that would slow them down.
    execArgv: ['--expose-gc', ...(peer ? ['--no-warnings'] : [])],
    // No inherited proxy or tracing setting may slow one contender down, and none reports to its maker.
    env: { NODE_ENV: 'production', NODE_EXTRA_CA_CERTS: PEM_FILE, MASTRA_TELEMETRY_DISABLED: '1' },
    serialization: 'advanced',
  });
  const pending = new Map();
  const answerTo = (id) => new Promise((resolve, reject) => pending.set(id, { resolve, reject }));
  child.on('message', ({ id, result, error }) => {
    if (error) pending.get(id).reject(new Error(`In ${program}: ${error}`));
    else pending.get(id).resolve(result);
    pending.delete(id);
  });
  const exited = once(child, 'exit').then(([code, signal]) => {
    for (const { reject } of pending.values()) {
      reject(new Error(`${program} exited with ${code ?? signal}`));
    }
  });

  let lastId = 0;
  const remote = (name, args) => {
    child.send({ id: ++lastId, name, args });
    return answerTo(lastId);
  };
  const names = await answerTo(0);
  return {
    ...Object.fromEntries(names.map((name) => [name, (...args) => remote(name, args)])),
    kill: () => (child.kill('SIGKILL'), exited),
  };
}
