import { looksLikeCredential } from '../servers/rules/credential-names';
import { looksLikeToken } from '../servers/rules/token-shapes';

/**
 * `${VAR}`, `${env:VAR}`, `${input:id}` and `${file:path}`; Gemini CLI's `$VAR` and `%VAR%`;
 * opencode's `{env:VAR}` and `{file:path}`.
 */
const PLACEHOLDER = /\$\{|\$[A-Za-z_]|%[A-Z_]{3}[A-Z0-9_]{0,100}%|\{(env|file):/;

/** Stands for a value that a file asks for and does not give, so that it becomes a configuration key. */
export const UNKNOWN_VALUE = '${VALUE}';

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
