// opencode. Its model is set by a variable, so that its file holds only the snippet.
import { join } from 'node:path';
import { startClient } from './client-process.mjs';

export function opencodeRun(setup) {
  const options = { baseURL: setup.modelUrl, apiKey: 'unused' };
  const provider = { mock: { npm: '@ai-sdk/openai', options, models: { mock: {} } } };
  const env = { OPENCODE_CONFIG_CONTENT: JSON.stringify({ model: 'mock/mock', provider }) };
  // The package's own command is put in place by its install script, which is not run.
  const program = join(setup.packages, `opencode-linux-${process.arch}/bin/opencode`);
  const args = ['run', setup.prompt];
  const client = startClient({ name: 'opencode', program, args, env }, setup);
  client.child.stdin.end();
  return client;
}
