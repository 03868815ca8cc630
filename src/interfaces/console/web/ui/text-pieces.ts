/** Characters that show as nothing, pass for a plain space, or reorder the text around them. */
const INVISIBLE = String.raw`(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;

/** Only the sequences that Unicode lists, so that nothing can hide among their joiners and selectors. */
const EMOJI = String.raw`(?=\p{Emoji})\p{RGI_Emoji}`;

const SCRIPTS = ['Hebrew', 'Arabic', 'Syriac', 'Thaana', 'Nko', 'Adlam'];
const RTL_LETTER = String.raw`[[${SCRIPTS.map((name) => `\\p{scx=${name}}`).join('')}]&&\p{L}]`;
const VISIBLE_MARK = String.raw`[\p{M}--\p{Default_Ignorable_Code_Point}]`;
/** Persian spells many words with a non-joiner between two letters. */
const RTL_WORD = String.raw`${RTL_LETTER}(?:${RTL_LETTER}|${VISIBLE_MARK}|(?<=\p{scx=Arabic})\u200c(?=${RTL_LETTER}))*`;
/** A quote or a line's end is not among these, so a phrase never reaches beyond one JSON string. */
const BETWEEN_WORDS = String.raw`[ \p{Nd}.,:;!?%'\(\)\-\u05be\u05f3\u05f4\u060c\u061b\u061f]{1,40}`;
const RTL_PHRASE = `${RTL_WORD}(?:${BETWEEN_WORDS}${RTL_WORD})*`;

const SPECIAL = new RegExp(`(${INVISIBLE})|(${RTL_PHRASE})|${EMOJI}`, 'gv');
const ANY_INVISIBLE = new RegExp(INVISIBLE, 'v');
const ANY_RTL = new RegExp(RTL_LETTER, 'v');

interface Piece {
  kind: 'plain' | 'invisible' | 'right-to-left';
  text: string;
}

/** The text, cut where it must be drawn in another way. */
export function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const { index, 0: found, 1: invisible, 2: phrase } of text.matchAll(SPECIAL)) {
    if (!invisible && !phrase) continue;
    if (index > end) pieces.push({ kind: 'plain', text: text.slice(end, index) });
    pieces.push({ kind: invisible ? 'invisible' : 'right-to-left', text: found });
    end = index + found.length;
  }
  return end < text.length ? [...pieces, { kind: 'plain', text: text.slice(end) }] : pieces;
}

export function hasInvisible(text: string): boolean {
  if (!ANY_INVISIBLE.test(text)) return false;
  for (const [, invisible] of text.matchAll(SPECIAL)) if (invisible) return true;
  return false;
}

export const hasRightToLeft = (text: string) => ANY_RTL.test(text);
