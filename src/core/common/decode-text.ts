const strict = (encoding: string) => new TextDecoder(encoding, { fatal: true });
const UTF8 = strict('utf-8');

/**
 * Reads UTF-8, or UTF-16 that starts with a byte order mark, as Windows PowerShell saves it. Throws
 * for other bytes, instead of silently replacing letters.
 */
export function decodeText(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return strict('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return strict('utf-16be').decode(bytes);
  return UTF8.decode(bytes);
}
