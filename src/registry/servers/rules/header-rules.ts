import type { FieldProblem } from '../../../core/common/errors';
import { MASK, type McpServerDefinition } from '../server-definition';
import { looksLikeCredential } from './credential-names';

export const HEADER_NAME = /^[A-Za-z0-9][\w!#$%&'*+.^`|~-]{0,127}$/;
export const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;
/** A scheme and a token: a credential, whatever the header is called. */
const CREDENTIAL_VALUE = /^(bearer|basic) +\S{8,}$/i;

const MANAGED =
  /^(host|connection|keep-alive|upgrade|te|trailer|expect|transfer-encoding|content-(length|type|encoding)|accept(-encoding)?|proxy-.*|last-event-id|mcp-(session-id|protocol-version|method|name|param-.*))$/;

/** Checks `headers`, and the names in `headerConfigurationKeys` and `userHeaders`. */
export function headerProblems(
  definition: Partial<McpServerDefinition>,
  canEnterKeys = false,
): FieldProblem[] {
  const { headers = {}, headerConfigurationKeys = {}, userHeaders = [] } = definition;
  const names = {
    headers: Object.keys(headers),
    headerConfigurationKeys: Object.keys(headerConfigurationKeys),
    userHeaders,
  };
  return headerNameProblems(names, (field, name) =>
    field === 'headers'
      ? plainHeaderProblem(name, headers[name] ?? '', canEnterKeys)
      : keyedHeaderProblem(name.toLowerCase(), definition),
  );
}

/** Checks the names of headers, by field, across all those fields. `more` checks each usable name. */
export function headerNameProblems(
  names: Record<string, string[]>,
  more?: (field: string, name: string) => string | undefined,
): FieldProblem[] {
  const problems: FieldProblem[] = [];
  const seen = new Map<string, string>();

  for (const [field, list] of Object.entries(names)) {
    for (const name of list) {
      if (!HEADER_NAME.test(name)) {
        // The error leaves the name out, because it may be a whole pasted header with its secret.
        problems.push({ field, message: 'has a name that is not a valid header name' });
        continue;
      }
      const lowerCase = name.toLowerCase();
      const message = seen.has(lowerCase)
        ? `appears more than once, ignoring case: it is also in ${seen.get(lowerCase)}`
        : MANAGED.test(lowerCase)
          ? 'is managed by HTTP or MCP and cannot be set'
          : more?.(field, name);
      if (message) problems.push({ field: `${field}.${name}`, message });
      seen.set(lowerCase, field);
    }
  }
  return problems;
}

function plainHeaderProblem(
  name: string,
  value: string,
  canEnterKeys: boolean,
): string | undefined {
  if (looksLikeCredential(name) || CREDENTIAL_VALUE.test(value)) {
    const advice = canEnterKeys ? 'enter the key in secretHeaders, or name' : 'name';
    return `looks like a credential, and plain headers are stored as text; ${advice} its configuration key in headerConfigurationKeys`;
  }
  if (value === MASK) {
    return `is the mask ${MASK}; send the real value, or leave headers out to keep the stored ones`;
  }
  return HEADER_VALUE.test(value) ? undefined : 'must be one line of printable Latin-1 text';
}

function keyedHeaderProblem(name: string, { oauthEnabled }: Partial<McpServerDefinition>) {
  return oauthEnabled && name === 'authorization'
    ? 'cannot be set while oauthEnabled is true, since OAuth manages that header'
    : undefined;
}
