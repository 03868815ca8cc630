import { looksLikeCredential } from '../servers/rules/credential-names';
import { looksLikeToken } from '../servers/rules/token-shapes';

/** `${VAR}`, `${env:VAR}`, `${input:id}`, `${file:path}`, and Gemini CLI's `$VAR` and `%VAR%`. */
const PLACEHOLDER = /\$\{|\$[A-Za-z_]|%[A-Z_]{3}[A-Z0-9_]{0,100}%/;

export function hasPlaceholder(text: string): boolean {
  return PLACEHOLDER.test(text);
}

/**
 * Whether a header's or parameter's value may be secret: a placeholder, a token, or JSON or a URL
 * that holds a credential.
 */
export function mayBeSecret(value: string): boolean {
  const innerNames = value.match(/(?<![\w-])[\w-]+(?="?[:=])/g) ?? [];
  return hasPlaceholder(value) || looksLikeToken(value) || innerNames.some(looksLikeCredential);
}

/** Fills in `${VAR:-default}` and `${input:id}` with their defaults, unless they name a credential. */
export function withDefaults(text: string, inputs: Map<string, string>): string {
  return text.replace(
    /\$\{(?:(\w+):-([^{}]*)|input:([^{}]*))\}/g,
    (placeholder, variable?: string, fallback?: string, id: string = '') =>
      looksLikeCredential(variable ?? id)
        ? placeholder
        : (fallback ?? inputs.get(id) ?? placeholder),
  );
}
