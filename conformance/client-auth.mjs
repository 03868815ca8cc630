// Drives the conformance suite's auth/* scenarios through the module's services. It plays only
// the admin, who registers the server and signs in whenever the module asks for that.
import { randomBytes } from 'node:crypto';
import {
  McpDiscoveryService,
  McpOAuthService,
  McpServersService,
  McpToolsService,
} from '../dist/index.js';

const ADMIN = { tenantId: 'default', userId: 'admin', role: 'admin' };
const NAME = 'server';
const SECRET_KEY = 'Tracon:McpSecrets:Client';
const BROWSER = 'this browser';
/** More than any scenario allows, so it is the module that must stop asking. */
const MAX_SIGN_INS = 6;

function clientOf(scenario, context) {
  // The scenario wants a document at this very address, as a host with its own would configure.
  if (scenario === 'auth/basic-cimd') {
    return { oauthClientId: 'https://conformance-test.local/client-metadata.json' };
  }
  const isMachine = scenario.startsWith('auth/client-credentials');
  return {
    oauthAuthorizationMode: isMachine ? 'ClientCredentials' : 'AuthorizationCode',
    oauthClientId: context.client_id,
    oauthClientSecretConfigurationKey: context.client_secret && SECRET_KEY,
    oauthPrivateKeyConfigurationKey: context.private_key_pem && SECRET_KEY,
  };
}

/** The suite's issuers redirect at once, and the redirect is handed over instead of followed. */
async function signIn(oauth) {
  const { authorizationUri } = await oauth.start(ADMIN, NAME, { browserSecret: BROWSER });
  const { headers } = await fetch(authorizationUri, { redirect: 'manual' });
  await oauth.callback(NAME, new URL(headers.get('location')).searchParams, BROWSER);
}

async function callFirstTool(app) {
  await app.get(McpDiscoveryService).refresh(ADMIN, NAME);
  const { status } = await app.get(McpServersService).get(ADMIN, NAME);
  if (status.state !== 'ready') {
    const code = status.state === 'needs_authorization' ? 'authorization_required' : undefined;
    throw Object.assign(new Error(`The server is ${status.state}: ${status.error}`), { code });
  }
  const tools = app.get(McpToolsService);
  const [{ name }] = await tools.list(ADMIN);
  await tools.call(ADMIN, name, {});
}

/** `boot` starts the module with these options added, and returns the Nest app. */
export async function runAuthScenario({ scenario, serverUrl, context = {}, boot }) {
  const app = await boot({
    oauthCallbackBaseUri: 'http://localhost',
    encryptionKeys: [randomBytes(32).toString('base64')],
    secretResolver: { resolve: () => context.client_secret ?? context.private_key_pem },
  });
  await app.get(McpServersService).save(ADMIN, NAME, {
    endpoint: serverUrl,
    requiresApproval: false,
    oauthEnabled: true,
    ...clientOf(scenario, context),
  });
  for (let signIns = 0; ; signIns++) {
    try {
      return await callFirstTool(app);
    } catch (error) {
      if (error.code !== 'authorization_required' || signIns === MAX_SIGN_INS) throw error;
      await signIn(app.get(McpOAuthService));
    }
  }
}
