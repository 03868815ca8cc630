import { hasTokenPrefix, readsAsWords } from './token-shapes';

const CREDENTIAL_WORD = /^x?o?auth$|(authorization|apikey|token|secret|password|signature)$/;
const RARER_CREDENTIAL_WORD =
  /^(pat|pass|passwd|passcode|passphrase|pwd|pw|sig|hmac|jwt|bearer|otp|creds?|credentials?|authentication|cookies?)$/;
/** `X-Access` may hold a token or `read-only`, and `code` a key or a country. */
const DOUBTFUL_WORD = /^(access|code|session|sessionid|sid|private|licen[cs]e|pin|ticket)$/;
const IDENTIFIER_WORD =
  /^(id|uuid|slug|name|(workspace|tenant|org|organi[sz]ation|account|project|team|user|customer|company|group|space|site|store|shop|app|channel|board|repo|repository|database|db|schema|dataset|bucket|cluster|branch|region|zone|location|env|environment|stage|version|locale|language|lang|country|timezone|domain|subdomain|host|email|toolset|mode)(s|id|name)?)$/;
/** A plain word of fewer letters than this is likelier a setting, such as `true`, than a secret. */
const SHORTEST_PASSWORD = 8;
const SHORTEST_IDENTITY_TOKEN = 16;

/**
 * Whether a header or query parameter of this name is likely to hold a credential. A save refuses
 * these, and so does each connection: a word added here would cut off servers that are stored.
 */
export function looksLikeCredential(name: string): boolean {
  return readingsOf(name).some(
    (words) =>
      words.join() === 'cookie' ||
      words.at(-1) === 'key' ||
      words.join().includes('api,key') ||
      words.some((word) => CREDENTIAL_WORD.test(word)),
  );
}

/** A wider test than `looksLikeCredential`, for hiding a value and never for refusing one. */
export function namesCredential(name: string, value: string): boolean {
  const words = readingsOf(name).flat();
  return (
    looksLikeCredential(name) ||
    words.some((word) => RARER_CREDENTIAL_WORD.test(word)) ||
    (words.some((word) => DOUBTFUL_WORD.test(word)) && !readsAsWords(value))
  );
}

/** Whether a name says that its value picks something out, as `X-Workspace-Id` or `region` do. */
export function namesIdentifier(name: string): boolean {
  return readingsOf(name).some((words) => IDENTIFIER_WORD.test(words.at(-1) ?? ''));
}

/**
 * Whether the value that a configuration key gives to a header or parameter is a credential.
 * Somebody chose to keep it out of the database, so in doubt it is one.
 */
export function isConfiguredCredential(name: string, key: string, value: string): boolean {
  // The parts before the last are the prefix and the tenant, which say nothing of this value.
  const keyName = key.slice(key.lastIndexOf(':') + 1);
  if (namesCredential(name, value) || namesCredential(keyName, value)) return true;
  if (startsAsToken(value)) return true;
  if (namesIdentifier(name)) return false;
  return value.length >= SHORTEST_PASSWORD || !readsAsWords(value);
}

/**
 * Whether a value that a host makes to say who is calling is a credential. Most are names and ids that
 * belong in results, even under a name such as `X-Auth-Role`, so the value has to look like a token.
 */
export function isIdentityToken(name: string, value: string): boolean {
  if (startsAsToken(value)) return true;
  return !namesIdentifier(name) && value.length >= SHORTEST_IDENTITY_TOKEN && !readsAsWords(value);
}

function startsAsToken(value: string): boolean {
  return /^(bearer|basic|token) /i.test(value) || hasTokenPrefix(value);
}

/** Capitals may mark words (`X-AuthId`) or mean nothing (`x-aUtH`), so both readings are tried. */
function readingsOf(name: string): string[][] {
  const atCapitals = name.replace(/([a-z])(?=[A-Z])|([A-Z])(?=[A-Z][a-z])/g, '$1$2-');
  return [name, atCapitals].map((reading) => reading.toLowerCase().match(/[a-z]+/g) ?? []);
}
