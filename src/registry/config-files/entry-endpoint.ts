import { namesCredential } from '../servers/rules/credential-names';
import { parseEndpoint } from '../servers/rules/endpoint-rules';
import { looksLikeToken } from '../servers/rules/token-shapes';
import { type Credential, Skipped } from './draft';
import { hasPlaceholder, mayBeSecret, withDefaults } from './secret-text';

const MAX_URL_LENGTH = 8192;
const MAX_PARAMETERS = 64;

/** An entry's URL as an endpoint, and the credentials that were in it. */
export function readEndpoint(written: string, inputs: Map<string, string>) {
  checkLength(written);
  // Defaults go into the address alone: one in the query may be a credential.
  const [, before = '', after = ''] = /^((?:\$\{[^{}]*\}|[^?#])*)([^#]*)/.exec(written) ?? [];
  const address = withDefaults(before, inputs);
  checkLength(address);
  if (hasPlaceholder(address.replace(/\/\/[^/]*@/, '//'))) {
    throw new Skipped('Its URL is made from a variable. Write the URL out, then import it again.');
  }
  const url = parseEndpoint(address + after.replaceAll(' ', '%20'));
  if (!url) throw new Skipped('Its URL is not a whole http or https URL.');
  if (url.searchParams.size > MAX_PARAMETERS) {
    throw new Skipped(`Its URL has more than ${MAX_PARAMETERS} query parameters.`);
  }

  const credentials: Credential[] = [];
  if (url.username || url.password) {
    credentials.push({ field: 'headerConfigurationKeys', name: 'Authorization', scheme: 'Basic' });
    url.username = url.password = '';
  }
  for (const [name, value] of new URLSearchParams(url.search)) {
    if (!namesCredential(name, value) && !mayBeSecret(value)) continue;
    if (url.searchParams.has(name)) credentials.push({ field: 'queryConfigurationKeys', name });
    url.searchParams.delete(name);
  }

  const names = [...url.searchParams.keys(), ...credentials.map(({ name }) => name)];
  if ([url.pathname, ...names].some(looksLikeToken)) {
    throw new Skipped(
      'Part of its URL looks like a credential, and only a header or a named query parameter can ' +
        'be kept out of the database. If that part is no secret, add the server yourself.',
    );
  }
  return { endpoint: url.href, credentials };
}

function checkLength({ length }: string): void {
  if (length > MAX_URL_LENGTH) throw new Skipped(`Its URL is over ${MAX_URL_LENGTH} characters.`);
}
