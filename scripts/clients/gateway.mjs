// The built standalone server, in a folder of its own.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';

const COMMAND = join(import.meta.dirname, '../../dist/standalone/main.js');

export async function startGateway(cwd) {
  const child = spawn(process.execPath, [COMMAND, '--port', '0', '--allow-localhost'], {
    cwd,
    env: {},
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close');
  let output = '';
  const origin = await new Promise((resolve, reject) => {
    child.stdout.setEncoding('utf8').on('data', (text) => {
      const found = /Listening on (\S+)\s/.exec((output += text));
      if (found) resolve(found[1]);
    });
    exited.then(() => reject(new Error(`The server did not start.\n${output}`)), reject);
  });
  const [adminKey] = /mcpc_\w+/.exec(output);

  return {
    origin,
    /** A request to the REST API, as the admin unless another `key` is given. */
    async api(method, path, body, key = adminKey) {
      const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
      const request = { method, headers, body: JSON.stringify(body) };
      const response = await fetch(`${origin}/mcp/api/${path}`, request);
      const text = await response.text();
      assert(response.ok, `${method} ${path} answered ${response.status}: ${text}`);
      return JSON.parse(text);
    },
    async createKey(user) {
      const args = [COMMAND, 'keys', 'create', '--user', user];
      const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env: {} });
      return stdout.trim();
    },
    async stop() {
      child.kill();
      await exited;
    },
  };
}
