import { z } from 'zod';
import { isStorable, withoutSlash } from '../../../../core/common/text';

const address = z.string().max(2048).refine(isStorable);
const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const names = optional(z.array(z.string().max(256)).max(100));

/**
 * The part of an authorization server's metadata that is kept with a grant. The SDK's schemas drop
 * an OpenID provider's `revocation_endpoint`, and refuse a server that only serves machines.
 */
export const IssuerMetadata = z.object({
  issuer: address,
  token_endpoint: address,
  authorization_endpoint: optional(address),
  registration_endpoint: optional(address),
  revocation_endpoint: optional(address),
  code_challenge_methods_supported: names,
  token_endpoint_auth_methods_supported: names,
  token_endpoint_auth_signing_alg_values_supported: names,
  client_id_metadata_document_supported: optional(z.boolean()),
  authorization_response_iss_parameter_supported: optional(z.boolean()),
});
export type IssuerMetadata = z.output<typeof IssuerMetadata>;

/**
 * The authorization server that issues an MCP server's tokens, and the `resource` by which it knows
 * that server.
 */
export interface Authority extends IssuerMetadata {
  /** Absent if none is to be sent. */
  resource?: string;
}

/**
 * Our OAuth client at an issuer. A secret from configuration is not kept here, but read at each
 * use.
 */
export interface OAuthClient {
  client_id: string;
  client_secret?: string;
  token_endpoint_auth_method?: string;
}

/** Servers and issuers often disagree about a trailing slash, which names no other party. */
export function isSameIssuer(a: string, b: string): boolean {
  return withoutSlash(a) === withoutSlash(b);
}

/** The shape that the SDK's functions take. */
export function forSdk(authority: Authority) {
  return { authorization_endpoint: '', ...authority, response_types_supported: ['code'] };
}
