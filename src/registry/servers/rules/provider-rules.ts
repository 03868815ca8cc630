import type { FieldProblem } from '../../../core/common/errors';
import type { McpServerDefinition } from '../server-definition';
import { looksLikeCredential } from './credential-names';
import { type AddressChecks, originOf, parseEndpoint } from './endpoint-rules';

const ADDRESSES = ['oauthIssuer', 'oauthAuthorizationEndpoint', 'oauthTokenEndpoint'] as const;
/** Entra ID also knows an API by its application id. */
const APPLICATION_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** Checks those of the fields about the OAuth provider that are present. */
export function providerProblems(
  definition: Partial<McpServerDefinition>,
  guard: AddressChecks,
): FieldProblem[] {
  const problems = ADDRESSES.flatMap((field): FieldProblem[] => {
    const address = definition[field];
    const message = address ? addressProblem(field, address, guard) : undefined;
    return message ? [{ field, message }] : [];
  });
  if (definition.oauthResource && !isResource(definition.oauthResource)) {
    const message = 'must be a URI without a fragment, such as api://crm, or false to send none';
    problems.push({ field: 'oauthResource', message });
  }
  return problems;
}

/**
 * Tokens are sent to the endpoint. With another site as the resource, a tenant's admin could collect
 * the tokens that users are issued for that site. The host's own connectors are not held to this.
 */
export function foreignResourceProblems(definition: McpServerDefinition): FieldProblem[] {
  const { oauthResource } = definition;
  const url = oauthResource && URL.canParse(oauthResource) ? new URL(oauthResource) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.origin === originOf(definition)) return [];
  const message =
    "must have the endpoint's origin if it is an http or https URL, since its tokens are sent there; false sends no resource";
  return [{ field: 'oauthResource', message }];
}

function addressProblem(field: (typeof ADDRESSES)[number], address: string, guard: AddressChecks) {
  const url = parseEndpoint(address);
  if (!url) return 'must be a whole https URL';
  if (url.username || url.password || [...url.searchParams.keys()].some(looksLikeCredential))
    return 'must not hold a user name, a password or a key';
  if (address.includes('#')) return 'must not have a fragment';
  if (field === 'oauthIssuer' && address.includes('?')) return 'must not have a query';
  if (field === 'oauthIssuer' && url.pathname.includes('/.well-known/'))
    return 'must be the "issuer" in the metadata, not the address of the metadata';
  // Only the user's browser goes to the authorization endpoint.
  const refusal = field === 'oauthAuthorizationEndpoint' ? undefined : guard.problemWith(url);
  if (refusal || guard.mayCarryCredentials(url)) return refusal;
  return 'must be https, unless its host is in allowedPrivateHosts';
}

function isResource(text: string): boolean {
  return APPLICATION_ID.test(text) || (URL.canParse(text) && !/[\s\p{Cc}#]/u.test(text));
}
