const ENCODINGS_BY_MARK: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/**
 * Reads UTF-8, or UTF-16 that starts with a byte order mark, as Windows PowerShell saves it. Throws
 * for other bytes, instead of silently replacing letters.
 */
export function decodeText(bytes: Uint8Array): string {
  const encoding = ENCODINGS_BY_MARK[`${bytes[0]},${bytes[1]}`] ?? 'utf-8';
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}
