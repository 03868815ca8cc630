import { createReadStream } from 'node:fs';
import getRawBody from 'raw-body';
import { decodeText } from '../core/common/decode-text';
import { messageOf } from '../core/common/errors';
import { MAX_FILE_LENGTH } from '../registry/config-files/file-syntax';

/** Reads a file that was named on the command line, where `-` is standard input. */
export async function readTextFile(path: string): Promise<string> {
  try {
    const stream = path === '-' ? process.stdin : createReadStream(path);
    const bytes = await getRawBody(stream, { limit: MAX_FILE_LENGTH });
    return decodeText(bytes);
  } catch (error) {
    const expected = `It must be a UTF-8 file of at most ${MAX_FILE_LENGTH / 2 ** 20} MiB.`;
    throw new Error(`Cannot read ${path}: ${messageOf(error)}. ${expected}`);
  }
}
