/** The most scopes in one request. It also ends a server's run of demands for ever more. */
export const MAX_SCOPES = 100;

const SCOPE = /^[\x21\x23-\x5b\x5d-\x7e]{1,256}$/;

/** The distinct, well-formed scopes in lists and in space-separated texts. */
export function scopesOf(...sources: (string | readonly string[] | null | undefined)[]): string[] {
  const names = sources.flat().flatMap((source) => source?.split(' ') ?? []);
  return [...new Set(names.filter((name) => SCOPE.test(name)))].slice(0, MAX_SCOPES);
}

/** The scopes in `wanted` that `held` lacks. */
export function addedScopes(held: readonly string[], wanted: readonly string[]): string[] {
  return scopesOf(held, wanted).filter((scope) => !held.includes(scope));
}
