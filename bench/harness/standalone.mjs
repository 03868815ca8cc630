import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { until } from './measure.mjs';

const COMMAND = join(import.meta.dirname, '../../dist/standalone/main.js');

/** The standalone server with default settings, and perhaps a heap of this many MiB. */
export async function startStandalone(bench, { heap, databaseUrl }) {
  const cwd = mkdtempSync(join(tmpdir(), 'mcp-bench-'));
  bench.onCleanUp(() => rmSync(cwd, { recursive: true, force: true }));
  const options = { cwd, env: { PORT: '0', ...(databaseUrl && { DATABASE_URL: databaseUrl }) } };
  const flags = [...(heap ? [`--max-old-space-size=${heap}`] : []), COMMAND, '--allow-localhost'];
  const child = spawn(process.execPath, flags, options);
  const exited = once(child, 'exit');
  bench.onCleanUp(() => (child.kill('SIGKILL'), exited));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const assertRunning = () => {
    const ending = child.signalCode ?? child.exitCode;
    if (ending !== null) throw new Error(`The server died (${ending}):\n${output.slice(-3000)}`);
  };
  await until('the server to start', () => (assertRunning(), output.includes('Listening on')));
  const [, url] = /Listening on (\S+)/.exec(output);

  return {
    url,
    pid: child.pid,
    stop: () => (child.kill('SIGTERM'), exited),
    /** Throws with the server's last output if it has died. A failed request may be the first sign. */
    async assertAlive() {
      await fetch(`${url}/healthz`).catch(() => Promise.race([exited, sleep(5000)]));
      assertRunning();
    },
    /** In MiB. Only Linux tells it. */
    peakRss: () =>
      parseInt(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024,
    /** An admin's key for a new tenant, and requests with it. */
    async tenant(name) {
      const create = [COMMAND, 'keys', 'create', '--role', 'admin', '--tenant', name];
      const key = (await promisify(execFile)(process.execPath, create, options)).stdout.trim();
      const send = async (method, path, body) => {
        const headers = { authorization: `Bearer ${key}` };
        const response = await fetch(`${url}/mcp/api/${path}`, {
          method,
          headers,
          body: JSON.stringify(body),
        });
        return { status: response.status, text: await response.text() };
      };
      const save = async (server, definition) => {
        const { status, text } = await send('PUT', `mcp-servers/${server}`, {
          requiresApproval: false,
          ...definition,
        });
        assert.equal(status, 200, text);
      };
      const register = async (server, definition) => {
        await save(server, definition);
        await send('POST', `mcp-servers/${server}/refresh`);
      };
      return { key, send, save, register };
    },
  };
}
