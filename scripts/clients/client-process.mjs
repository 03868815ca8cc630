// A client's process, with a new home and nothing of this user's environment.
import { spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { assertIsolated } from './isolation.mjs';
import { EXAMPLE_ORIGIN, documentedSnippet } from './snippets.mjs';

const TIME_LIMIT = 120_000;

/** Does what the docs tell a reader to: saves the snippet with the gateway's address, and sets the key. */
export function startClient({ name, program, args, env }, { home, origin, key }) {
  assertIsolated();
  const project = join(home, 'project');
  const { file, text } = documentedSnippet(name);
  const path = file.startsWith('~/') ? join(home, file.slice(2)) : join(project, file);
  for (const folder of [project, dirname(path)]) mkdirSync(folder, { recursive: true });
  writeFileSync(path, text.replaceAll(EXAMPLE_ORIGIN, origin));

  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const child = spawn(program, args, {
    cwd: project,
    env: { PATH, HOME: home, MCP_CATALOG_KEY: key, ...env },
    timeout: TIME_LIMIT,
  });
  const client = { child, output: '', hasEnded: false };
  const record = (text) => (client.output += text);
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', record);
  for (const emitter of [child, child.stdin]) emitter.on('error', ({ message }) => record(message));
  child.on('close', () => (client.hasEnded = true));
  return client;
}
