import { unescape } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import { scrub } from '../../core/common/scrub';
import { namesCredential, namesIdentifier } from './rules/credential-names';
import { hasTokenPrefix, readsAsWords } from './rules/token-shapes';
import { MASK } from './server-definition';

// Some servers take their token in the path, where no rule can tell it from an id. An agent that
// read it could call the server itself, past every approval. So only admins see such parts.

const SHORTEST_TOKEN = 20;
/** A segment of the path or a value in the query, after the name and the `=` if it has them. */
const PART = /(?<=[/?&#=])[^/?&=#]+/g;
/** A shortened message may end in the start of a token. From this length on, that start is hidden too. */
const SHORTEST_TOKEN_START = 4;

/** Endpoints that have nothing to hide. A catalog asks about each of its servers whenever it is built. */
const plainEndpoints = new LRUCache<string, true>({
  max: 5000,
  maxSize: 2 ** 20,
  sizeCalculation: (_, endpoint) => endpoint.length + 1,
});

interface HiddenPart {
  /** As the URL has it, so perhaps percent-encoded. */
  text: string;
  /** The parameter's name, or the segment before. */
  name: string;
  /** The path and query up to the end of this part. */
  upTo: string;
}

/** An endpoint as roles below admin see it. */
export function maskedEndpoint(endpoint: string): string {
  const parts = hiddenParts(endpoint);
  if (parts.length === 0) return endpoint;
  const url = new URL(endpoint);
  const masked = parts.reduceRight(
    (rest, { text, upTo }) =>
      rest.slice(0, upTo.length - text.length) + MASK + rest.slice(upTo.length),
    afterOrigin(url),
  );
  return url.origin + masked;
}

/** Every part that `maskedEndpoint` hides, to be scrubbed from errors. */
export function endpointSecrets(endpoint: string): string[] {
  return hiddenParts(endpoint).flatMap(({ text }) => spellingsOf(text));
}

/**
 * What to scrub from a successful result. A part that is evidently a name or an id, such as that of a
 * repository, belongs in answers, and goes only where the answer repeats the endpoint itself.
 */
export function endpointCredentials(endpoint: string): string[] {
  return hiddenParts(endpoint).flatMap((part) => {
    if (mayBeToken(part)) return spellingsOf(part.text);
    const url = new URL(endpoint);
    // Other URLs may share a path such as `/owner/repository`, but not one that ends in `/mcp`.
    const isOwnPath = /\/(mcp|sse)\/?$/.test(url.pathname) && url.pathname.includes(part.text);
    return spellingsOf(isOwnPath ? url.pathname : url.host + part.upTo);
  });
}

/** A message without the hidden parts of an endpoint, even one that an excerpt has cut in two. */
export function withoutEndpointSecrets(message: string, endpoint: string): string {
  const secrets = endpointSecrets(endpoint);
  const pieces = scrub(message, secrets).split('…');
  const cut = pieces.slice(0, -1).map((piece) => secrets.reduce(withoutTokenStart, piece));
  return [...cut, pieces.at(-1)].join('…');
}

function withoutTokenStart(text: string, secret: string): string {
  for (
    let length = Math.min(secret.length, text.length);
    length >= SHORTEST_TOKEN_START;
    length--
  ) {
    if (text.endsWith(secret.slice(0, length))) return text.slice(0, -length) + MASK;
  }
  return text;
}

function hiddenParts(endpoint: string): HiddenPart[] {
  if (plainEndpoints.get(endpoint)) return [];
  const rest = afterOrigin(new URL(endpoint));
  const parts = [...rest.matchAll(PART)].flatMap(({ 0: text, index }, position, all) => {
    const name = all[position - 1]?.[0] ?? '';
    const isHidden =
      text.length >= SHORTEST_TOKEN || (rest[index - 1] === '=' && namesCredential(name, text));
    return isHidden ? { text, name, upTo: rest.slice(0, index + text.length) } : [];
  });
  if (parts.length === 0) plainEndpoints.set(endpoint, true);
  return parts;
}

function mayBeToken({ text, name }: HiddenPart): boolean {
  const value = unescape(text);
  if (namesCredential(name, value) || hasTokenPrefix(value)) return true;
  return !namesIdentifier(name) && !readsAsWords(value);
}

function afterOrigin({ pathname, search, hash }: URL): string {
  return pathname + search + hash;
}

function spellingsOf(text: string): string[] {
  return [...new Set([text, unescape(text)])];
}
