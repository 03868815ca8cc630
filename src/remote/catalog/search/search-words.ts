const MAX_WORD_LENGTH = 40;

/** These words occur in nearly every tool, so they do not help to tell tools apart. */
const STOP_WORDS = new Set(
  'a an and are as at be by for from i in is it its me my of on or that the this to with'.split(
    ' ',
  ),
);

/** Chinese and Japanese put no spaces between words, so each of their characters counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** The words of a text in lower case, without accents. `getUser` gives itself, `get` and `user`. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').replace(UNSPACED, ' $& ');
  return (plain.match(/[\p{L}\p{N}]+/gu) ?? [])
    .flatMap((word) => {
      const parts = word.split(HUMP);
      return parts.length > 1 ? [word, ...parts] : word;
    })
    .map((word) => word.slice(0, MAX_WORD_LENGTH).toLowerCase())
    .filter((word) => !STOP_WORDS.has(word));
}
