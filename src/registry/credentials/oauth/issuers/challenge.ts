import { McpCatalogError, misconfigured } from '../../../../core/common/errors';
import { excerpt } from '../../../../core/common/text';
import { scopesOf } from './scopes';
import { loadSdk } from './sdk';

/** What a server's `WWW-Authenticate` header asks for. */
export interface Demand {
  resourceMetadataUrl?: URL;
  scopes: string[];
  error?: string;
}

export async function readDemand(wwwAuthenticate: string | null | undefined): Promise<Demand> {
  // The SDK reads a header only if Bearer is its first scheme.
  const bearer = /\bBearer [\t\x20-\x7e]*/i.exec(wwwAuthenticate ?? '')?.[0] ?? '';
  const response = new Response(null, { headers: { 'www-authenticate': bearer } });
  const { resourceMetadataUrl, scope, error } = (await loadSdk()).extractWWWAuthenticateParams(
    response,
  );
  return { resourceMetadataUrl, scopes: scopesOf(scope), error };
}

export function scopesNotGranted(scopes: string[]): McpCatalogError {
  return misconfigured(
    `The server demands the scope "${excerpt(scopes.join(' '))}", and asking for it has not ` +
      'helped. Check what the account and the OAuth client are allowed.',
  );
}
