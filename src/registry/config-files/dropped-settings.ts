import { looksLikeToken } from '../servers/rules/token-shapes';

const MAX_NAMED = 50;
const SETTING_NAME = /^[\w$*?. -]{1,100}$/;

/** The note that names an entry's dropped settings. A name that may be a pasted secret is only counted. */
export function droppedNotes(dropped: string[] = []): string[] {
  const all = [...new Set(dropped)];
  if (all.length === 0) return [];
  const named = all
    .slice(0, MAX_NAMED)
    .filter((name) => SETTING_NAME.test(name) && !looksLikeToken(name));
  const others = all.length - named.length;
  const list = others > 0 ? [...named, `${others} not named here`] : named;
  return [`These settings are not imported: ${list.join(', ')}.`];
}
