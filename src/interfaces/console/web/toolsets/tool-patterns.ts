export const isGlob = (pattern: string) => /[*?]/.test(pattern);

/** Matches as the catalog does. It goes back only to the last star, so no pattern can stall the page. */
export function matchesPattern(pattern: string, name: string): boolean {
  let [inPattern, inName, star, afterStar] = [0, 0, -1, 0];
  while (inName < name.length) {
    if (pattern[inPattern] === '*') [star, afterStar] = [inPattern++, inName];
    else if (pattern[inPattern] === '?' || pattern[inPattern] === name[inName])
      [inPattern, inName] = [inPattern + 1, inName + 1];
    else if (star >= 0) [inPattern, inName] = [star + 1, ++afterStar];
    else return false;
  }
  return /^\**$/.test(pattern.slice(inPattern));
}

export function toolsMatching(pattern: string, names: string[]): string[] {
  if (!isGlob(pattern)) return names.includes(pattern) ? [pattern] : [];
  return names.filter((name) => matchesPattern(pattern, name));
}
