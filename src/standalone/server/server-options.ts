import type { McpOptions } from '../../core/options/mcp-options';
import { CredentialsGuard, type SignedInRequest } from '../access/credentials.guard';
import type { OidcOptions } from '../access/token-verifier';
import type { CommonFlags, Configuration } from '../configuration';
import type { Demo } from '../demo/demo';
import { ensureKeyFile, readKeyFile } from '../key-file';
import type { Listener } from './listener';

export interface ServeFlags extends CommonFlags {
  host: string;
  port: number;
  demo?: boolean;
  logFormat: 'text' | 'json';
  oidc?: OidcOptions;
}

/** What the server adds to the module's options. A default never replaces a configured value. */
export async function serverOptions(
  configuration: Configuration,
  listener: Listener,
  { oidc, demo }: { oidc?: OidcOptions; demo?: Demo },
): Promise<McpOptions> {
  const { allowedPrivateHosts, authorizationServers, connectors, secretStore } =
    configuration.settings;
  return {
    http: true,
    guards: [CredentialsGuard],
    resolveCaller: (request: SignedInRequest) => request.caller,
    allowedPrivateHosts: [...allowedPrivateHosts, ...(demo ? [demo.host] : [])],
    connectors: [...connectors, ...(demo?.connectors(secretStore !== undefined) ?? [])],
    authorizationServers:
      oidc && authorizationServers.length === 0 ? [oidc.issuer] : authorizationServers,
    ...(await oauthOptions(configuration, listener)),
  };
}

/**
 * A key is made only where this machine is the only one to need it. On PostgreSQL behind a public
 * address, each replica or fresh container would make its own and not read the others' sign-ins.
 */
async function oauthOptions({ settings, dataDir }: Configuration, { url, isLoopback }: Listener) {
  const isLocal = isLoopback && !settings.oauthCallbackBaseUri;
  const oauthCallbackBaseUri = isLocal ? url : settings.oauthCallbackBaseUri;
  if (settings.encryptionKeys.length > 0) return { oauthCallbackBaseUri };
  if (isLocal || 'embedded' in settings.database) {
    await ensureKeyFile(dataDir);
    return { oauthCallbackBaseUri, encryptionKeys: await readKeyFile(dataDir) };
  }
  if (!oauthCallbackBaseUri) return {};
  throw new Error(
    'OAuth on PostgreSQL needs one encryption key that all replicas share. Set ' +
      'Tracon__Mcp__EncryptionKeys to the output of `openssl rand -base64 32`.',
  );
}
