import { contentHash } from '../../core/common/json/json';

const MAX_LENGTH = 64;
export const VALID = /^[A-Za-z0-9_-]{1,64}$/;

/** What model providers accept as the name of a function. */
export function isToolName(name: unknown): name is string {
  return typeof name === 'string' && VALID.test(name);
}

/**
 * Names a server's tools `{server}_{tool}`. A name that would be invalid gets an alias made from
 * its own hash, so it stays the same whatever else the server lists.
 */
export function toolNamer(server: string, originals: readonly string[]): (tool: string) => string {
  const taken = new Set(originals);
  const room = MAX_LENGTH - server.length - 1;
  return (original) => {
    if (original.length <= room && VALID.test(original)) return `${server}_${original}`;
    for (let round = 0; ; round++) {
      const hash = Buffer.from(contentHash([original, round]), 'base64url').toString('hex', 0, 5);
      const stem = original.replace(/[^A-Za-z0-9-]+/g, '_').replace(/^_|_$/g, '') || 'tool';
      const alias = `${stem.slice(0, room - hash.length - 1)}_${hash}`;
      if (!taken.has(alias)) return `${server}_${alias}`;
    }
  };
}
