// oxlint-disable-next-line no-control-regex
const UNSTORABLE = /[\u0000\p{Surrogate}]/gu;

/** PostgreSQL refuses NUL, and half a surrogate pair would be stored as another character. */
export function isStorable(text: string): boolean {
  return text.search(UNSTORABLE) === -1;
}

/** Untrusted text as one short, storable line, fit for a message or a log. */
export function excerpt(text: string, maxLength = 300): string {
  const line = text.slice(0, maxLength).replace(/[\s\p{Cc}\p{Cf}\p{Surrogate}]+/gu, ' ');
  return line.trim() + (text.length > maxLength ? '…' : '');
}

/** The longest start of a text that fits in `maxBytes` of UTF-8, never cut inside a character. */
export function trimToBytes(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** The one of `names` that this is in any letter case, or else the text as it is. */
export function spelledAsIn(names: readonly string[], text: string): string {
  return names.find((name) => name.toLowerCase() === text.trim().toLowerCase()) ?? text;
}

/** A URL without its final slash, so that two spellings of one address compare as equal. */
export function withoutSlash(url: string): string {
  return url.replace(/\/$/, '');
}
