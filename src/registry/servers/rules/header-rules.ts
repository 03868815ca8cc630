import type { FieldProblem } from '../../../core/common/errors';
import { MASK, type McpServerDefinition } from '../server-definition';
import { looksLikeCredential } from './credential-names';

const HEADER_NAME = /^[A-Za-z0-9][\w!#$%&'*+.^`|~-]{0,127}$/;
export const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;
/** A scheme and a token: a credential, whatever the header is called. */
const CREDENTIAL_VALUE = /^(bearer|basic) +\S{8,}$/i;

const MANAGED =
  /^(host|connection|keep-alive|upgrade|te|trailer|expect|transfer-encoding|content-(length|type|encoding)|accept(-encoding)?|proxy-.*|last-event-id|mcp-(session-id|protocol-version|method|name|param-.*))$/;

/** Checks `headers` and the names in `headerConfigurationKeys`. */
export function headerProblems(definition: Partial<McpServerDefinition>): FieldProblem[] {
  const problems: FieldProblem[] = [];
  const seen = new Set<string>();

  for (const map of ['headers', 'headerConfigurationKeys'] as const) {
    for (const [name, value] of Object.entries(definition[map] ?? {})) {
      if (!HEADER_NAME.test(name)) {
        // The error leaves the name out, because it may be a whole pasted header with its secret.
        problems.push({ field: map, message: 'has a name that is not a valid header name' });
        continue;
      }
      const lowerCase = name.toLowerCase();
      const message = seen.has(lowerCase)
        ? 'appears more than once across headers and headerConfigurationKeys, ignoring case'
        : MANAGED.test(lowerCase)
          ? 'is managed by HTTP or MCP and cannot be set'
          : map === 'headers'
            ? plainHeaderProblem(name, value)
            : keyedHeaderProblem(lowerCase, definition);
      if (message) problems.push({ field: `${map}.${name}`, message });
      seen.add(lowerCase);
    }
  }
  return problems;
}

function plainHeaderProblem(name: string, value: string): string | undefined {
  if (looksLikeCredential(name) || CREDENTIAL_VALUE.test(value)) {
    return 'looks like a credential, and plain headers are stored as text; name its configuration key in headerConfigurationKeys';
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
