import { stem } from 'porter2';

const MAX_WORD_LENGTH = 40;
const MAX_REMEMBERED_WORDS = 20_000;

/** These words occur in nearly every tool or request, so they do not help to tell tools apart. */
const STOP_WORDS = new Set(
  `a about an and any are as at be by can could did do does for from has have how i in into is it
  its my need of on or our please s some someone something that the their there these this to want
  was we were what when where which why will with would you your`.split(/\s+/),
);

/** Chinese and Japanese put no spaces between words, so each of their characters counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** The words of a text, without accents. */
function wordsOf(text: string): string[] {
  // Most texts are ASCII, for which the Unicode classes below cost several times as much.
  if (!/[\u0080-\uffff]/.test(text)) return text.match(/[A-Za-z0-9]+/g) ?? [];
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').replace(UNSPACED, ' $& ');
  return plain.match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** `getUsers` gives the stems of itself, of `get` and of `users`. */
function stemsOf(word: string): string[] {
  const parts = word.split(HUMP);
  return (parts.length > 1 ? [word, ...parts] : parts)
    .map((part) => part.slice(0, MAX_WORD_LENGTH).toLowerCase())
    .filter((part) => !STOP_WORDS.has(part))
    .map((part) => stem(part));
}

/** The terms of a text: the English stems of its words, in lower case and without accents. */
export function termsOf(text: string): string[] {
  return wordsOf(text).flatMap(stemsOf);
}

/** Does what `termsOf` does, but faster over many texts, since it remembers each word's stems. */
export class TermReader {
  private readonly known = new Map<string, string[]>();

  read(text: string): string[] {
    if (this.known.size > MAX_REMEMBERED_WORDS) this.known.clear();
    const terms: string[] = [];
    for (const word of wordsOf(text)) {
      let stems = this.known.get(word);
      if (!stems) this.known.set(word, (stems = stemsOf(word)));
      for (const term of stems) terms.push(term);
    }
    return terms;
  }
}
