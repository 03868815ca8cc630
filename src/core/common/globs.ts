/** Every tool is matched against every glob in a list, so this limit keeps that work small. */
export const MAX_GLOB_CHARACTERS = 1000;

/** What `hasFewGlobs` demands, for the OpenAPI document. */
export const GLOB_LIMITS = {
  description: `The entries with \`*\` or \`?\` may have ${MAX_GLOB_CHARACTERS} characters together.`,
};

export function hasFewGlobs(list: readonly unknown[]): boolean {
  const globs = list.filter((item) => typeof item === 'string' && isGlob(item));
  return globs.join('').length <= MAX_GLOB_CHARACTERS;
}

export function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

/** Tests a name against exact names and globs of `*` and `?`. */
export function globMatcher(patterns: readonly string[]) {
  const exact = new Set(patterns.filter((pattern) => !isGlob(pattern)));
  const globs = patterns.filter(isGlob).map(piecesOf);
  if (patterns.length === 0) return () => false;
  return (name: string) => exact.has(name) || globs.some((pieces) => occurInOrder(pieces, name));
}

/**
 * The parts of a glob between its stars. None of them contains a repetition, so matching cannot
 * backtrack.
 */
function piecesOf(glob: string): RegExp[] {
  const escaped = glob.replace(/[\\^$.+()[\]{}|]/g, '\\$&').replaceAll('?', '.');
  const pieces = `^${escaped}$`.split(/\*+/).filter((piece) => piece !== '^' && piece !== '$');
  return pieces.map((piece) => new RegExp(piece, 'gsu'));
}

function occurInOrder(pieces: RegExp[], name: string): boolean {
  let position = 0;
  return pieces.every((piece) => {
    piece.lastIndex = position;
    const isFound = piece.test(name);
    position = piece.lastIndex;
    return isFound;
  });
}
