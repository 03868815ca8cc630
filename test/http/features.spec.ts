import { it, onTestFinished } from 'vitest';
import { startApp } from '../support/app';
import { newKey } from '../support/oauth';

const OFF = {
  enteredKeys: false,
  connectors: false,
  customServers: false,
  personalServers: false,
  apiKeys: false,
};
const connectors = [{ name: 'crm', endpoint: 'https://crm.example.com/mcp' }];

it.each([
  ['the defaults', {}, { ...OFF, customServers: true }],
  [
    'everything on',
    { secretStore: 'database', encryptionKeys: [newKey()], connectors, personalServers: true },
    { ...OFF, enteredKeys: true, connectors: true, customServers: true, personalServers: true },
  ],
  ['personal servers without custom ones', { customServers: false, personalServers: true }, OFF],
])('names the features of %s', async (_, options, features) => {
  // Switched off, so that the example host is never connected to.
  const app = await startApp({ enabled: false, ...options });
  onTestFinished(app.close);
  await app.tenant().as('reader').get('/features').expect(200, features);
});
