import type { FieldProblem } from '../../../core/common/errors';
import type { AddressGuard } from '../../../core/outbound/address-guard';
import type { McpServerDefinition } from '../server-definition';
import { PARAMETER_NAME, configurationKeysOf } from './configuration-key-rules';
import { looksLikeCredential } from './credential-names';

export type AddressChecks = Pick<AddressGuard, 'problemWith' | 'mayCarryCredentials'>;

/** Checks where a definition points, and what it would carry there. */
export function endpointProblems(
  definition: Partial<McpServerDefinition>,
  guard: AddressChecks,
  canEnterKeys = false,
): FieldProblem[] {
  const problems: FieldProblem[] = [];
  const message =
    definition.endpoint === undefined ? undefined : urlProblem(definition, guard, canEnterKeys);
  if (message) problems.push({ field: 'endpoint', message });
  if (!Object.keys(definition.queryConfigurationKeys ?? {}).every((n) => PARAMETER_NAME.test(n))) {
    const field = 'queryConfigurationKeys';
    problems.push({ field, message: 'has a name that is not a valid parameter name' });
  }
  return problems;
}

function urlProblem(
  definition: Partial<McpServerDefinition>,
  guard: AddressChecks,
  canEnterKeys: boolean,
): string | undefined {
  const url = parseEndpoint(definition.endpoint);
  if (!url) return 'must be a whole http or https URL, such as https://mcp.example.com/mcp';
  if (url.username || url.password) {
    return `must not hold a user name or password; use ${canEnterKeys ? 'secretHeaders' : 'headerConfigurationKeys'}["Authorization"]`;
  }
  const parameters = [...url.searchParams.keys(), ...new URLSearchParams(url.hash.slice(1)).keys()];
  if (parameters.some(looksLikeCredential)) {
    const advice = canEnterKeys ? 'enter the key in secretQuery, or name' : 'name';
    return `has a query parameter that looks like a credential; ${advice} its configuration key in queryConfigurationKeys`;
  }
  if (parameters.some((name) => Object.hasOwn(definition.queryConfigurationKeys ?? {}, name))) {
    return 'has a query parameter that queryConfigurationKeys also sets';
  }
  const hasCredentials =
    definition.oauthEnabled ||
    Boolean(definition.userHeaders?.length) ||
    configurationKeysOf(definition).length > 0;
  return (
    guard.problemWith(url) ??
    (hasCredentials && !guard.mayCarryCredentials(url)
      ? 'must be https to carry credentials, unless its host is in allowedPrivateHosts'
      : undefined)
  );
}

export function parseEndpoint(endpoint = ''): URL | undefined {
  const isUrl = /^https?:\/\/[^\s\p{Cc}]+$/iu.test(endpoint) && URL.canParse(endpoint);
  return isUrl ? new URL(endpoint) : undefined;
}

export function originOf(definition?: { endpoint: string }): string | undefined {
  return parseEndpoint(definition?.endpoint)?.origin;
}
