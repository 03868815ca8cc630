// Codex, with and without a user. Its model is set by flags, so that its file holds only the snippet.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { startClient } from './client-process.mjs';

function startCodex(args, setup) {
  const provider = `{ name = "mock", base_url = "${setup.modelUrl}" }`;
  const settings = ['model="mock"', 'model_provider="mock"', `model_providers.mock=${provider}`];
  const flags = settings.flatMap((setting) => ['--config', setting]);
  const program = join(setup.packages, '.bin/codex');
  return startClient({ name: 'Codex', program, args: [...flags, ...args] }, setup);
}

export function codexExec(setup, flags = []) {
  const client = startCodex([...flags, 'exec', '--skip-git-repo-check', setup.prompt], setup);
  client.child.stdin.end();
  return client;
}

/** Under this policy Codex declines every form without showing it. */
export function codexNeverAsking(setup) {
  return codexExec(setup, ['--config', 'approval_policy="never"']);
}

/** Codex as an IDE drives it. `forms` has what it would show its user, each with a way to submit it. */
export function codexInIde(setup) {
  const client = startCodex(['app-server'], setup);
  const { stdin, stdout } = client.child;
  const send = (message) => stdin.write(`${JSON.stringify(message)}\n`);
  const request = (method, params) => send({ id: method, method, params });
  client.forms = [];

  createInterface(stdout).on('line', (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (error || method === 'turn/completed') {
      stdin.end();
    } else if (method === 'mcpServer/elicitation/request') {
      const submit = (content) => send({ id, result: { action: 'accept', content } });
      client.forms.push({ message: params.message, submit });
    } else if (id === 'initialize') {
      send({ method: 'initialized' });
      request('thread/start', {});
    } else if (id === 'thread/start') {
      const input = [{ type: 'text', text: setup.prompt }];
      request('turn/start', { threadId: result.thread.id, input });
    }
  });
  request('initialize', { clientInfo: { name: 'test', version: '1.0.0' } });
  return client;
}
