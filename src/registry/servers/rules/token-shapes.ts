const TOKEN_PREFIX =
  /(^|[^a-z\d])((sk|pk|rk|fc|gh[opsur]|github_pat|glpat|xox[a-z]|ntn|hf|tvly)[_-][\w-]{12}|eyJ[\w-]{12})/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const LONG_WORD = /[A-Za-z\d]{20,}/g;
/** Base64url has `-` and `_` among its letters, as names have between their words. */
const JOINED_WORDS = /[\w+-]{20,}/g;
const CHANGE_OF_KIND = /[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g;
/** A word, a year or a version. */
const PLAIN_WORD = /^(\p{L}{0,20}|v?\d{1,4})$/u;

/** Whether a value starts as a JWT does, or as the keys of a well-known provider do. */
export function hasTokenPrefix(text: string): boolean {
  return TOKEN_PREFIX.test(text);
}

/** Whether a value looks generated, as a credential under an innocent name does. */
export function looksLikeToken(text: string): boolean {
  return (
    hasTokenPrefix(text) ||
    UUID.test(text) ||
    matches(text, LONG_WORD).some(isRandom) ||
    matches(text, JOINED_WORDS).some(isJumbled)
  );
}

/** Whether a value is a name that a person made up, such as `sales-reports-2027`. */
export function readsAsWords(text: string): boolean {
  return text.split(/[-_., ]/).every((word) => PLAIN_WORD.test(word)) && !looksLikeToken(text);
}

function isRandom(word: string): boolean {
  return (
    (/\d/.test(word) && /[a-z]/i.test(word)) || matches(word, /[A-Z]/g).length * 3 > word.length
  );
}

/** Random text changes between small letters, capitals and digits at four places in ten. */
function isJumbled(words: string): boolean {
  const hasBothCases = /[a-z]/.test(words) && /[A-Z]/.test(words);
  return hasBothCases && matches(words, CHANGE_OF_KIND).length * 6 > words.length;
}

function matches(text: string, pattern: RegExp): string[] {
  return text.match(pattern) ?? [];
}
