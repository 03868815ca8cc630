import { existsSync, readFileSync } from 'node:fs';
// Node 20's own parser loses the variable that follows an indented comment or a line of spaces.
import { parse } from 'dotenv';
import { messageOf } from '../core/common/errors';

const PATH = '.env';

/** Adds the variables of `.env` to the environment. One that is already set wins. */
export function loadEnvFile(): void {
  if (!existsSync(PATH)) return;
  try {
    // UTF-16, as PowerShell writes it, would otherwise read as a file that sets nothing.
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(PATH));
    for (const [name, value] of Object.entries(parse(text))) process.env[name] ??= value;
  } catch (error) {
    throw new Error(`Cannot read ${PATH}: ${messageOf(error)}. It must be a UTF-8 file.`);
  }
}
