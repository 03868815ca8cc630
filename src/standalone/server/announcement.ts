import { Logger } from '@nestjs/common';
import type { Settings } from '../../core/options/settings';
import { SAMPLE_KEY, demoCommands, demoGallery } from '../demo/demo-commands';
import type { ServeFlags } from './server-options';
import { isNpmStart } from './stop-request';

const NO_STORE = 'none can be pasted for a server until you set Tracon__Mcp__SecretStore=database';

interface Start {
  url: string;
  dataDir: string;
  settings: Settings;
  /** Only on the very first start. */
  adminKey?: string;
  demoKey?: string;
}

/** Says where the server is, and shows the first key. */
export function announce(start: Start, format: ServeFlags['logFormat']): void {
  const { url, adminKey, demoKey, settings } = start;
  const message = `Listening on ${url}`;
  const sampleKey = demoKey && settings.secretStore ? SAMPLE_KEY : undefined;
  if (format === 'json') {
    return new Logger('McpCatalog').log(message, { url, adminKey, demoKey, sampleKey });
  }

  const base = `${url}/${settings.routePrefix}`;
  const lines = [
    message,
    '',
    ...(settings.console ? [`  Console   ${base}/console/`] : []),
    `  REST API  ${base}/api`,
    `  Gateway   ${base}/gateway`,
    `  Database  ${'embedded' in settings.database ? `embedded, in ${start.dataDir}` : 'PostgreSQL'}`,
    `  OAuth     ${oauthState(settings)}`,
    ...(settings.secretStore ? [] : [`  Keys      ${NO_STORE}`]),
    '',
    ...(adminKey
      ? ['Your admin key, which is shown only this once:', '', `  ${adminKey}`]
      : [`For a new key, run: ${commandName()} keys create --role admin`]),
    ...(demoKey ? ['', demoCommands(`${base}/api`, demoKey), '', demoGallery(sampleKey)] : []),
    '',
  ];
  console.log(lines.join('\n'));
}

function oauthState({ oauthCallbackBaseUri, encryptionKeys }: Settings): string {
  if (oauthCallbackBaseUri) return `sign-ins return to ${oauthCallbackBaseUri}`;
  const key = encryptionKeys.length > 0 ? '' : ' and Tracon__Mcp__EncryptionKeys';
  return `no sign-ins until you set Tracon__Mcp__OAuthCallbackBaseUri${key}`;
}

/** How to run the command. In a clone of the repository, `mcp-catalog` is not on the path. */
function commandName(): string {
  return isNpmStart() ? 'npm start --' : 'mcp-catalog';
}
