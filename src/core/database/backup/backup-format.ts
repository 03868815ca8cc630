// A backup is gzip of lines of JSON: a header, a line for each batch of rows, and an end mark. The
// checksum of gzip shows damage. This is a stored format: every later release must read it.
import { z } from 'zod';
import { messageOf } from '../../common/errors';
import { SCHEMA_VERSION } from '../migrator';
import type { Contents, RowBatch } from '../table-rows';

const FORMAT = 'mcp-catalog-backup';
const FORMAT_VERSION = 1;
const END = '{"end":true}';
const NEWLINE = 0x0a;
/** Far above the largest row, and below the longest string that Node can hold. */
const MAX_LINE_BYTES = 500 * 2 ** 20;

const anyHeader = z.object({ format: z.literal(FORMAT), formatVersion: z.int().min(1) });
const header = z.object({ schemaVersion: z.int().min(1) });
const batch = z.object({ table: z.string(), rows: z.array(z.string()) });

export async function* encodeBackup({ schemaVersion, batches }: Contents): AsyncIterable<string> {
  const head = { format: FORMAT, formatVersion: FORMAT_VERSION, schemaVersion };
  yield `${JSON.stringify({ ...head, createdAt: new Date() })}\n`;
  for await (const rows of batches) yield `${JSON.stringify(rows)}\n`;
  yield `${END}\n`;
}

/** Reads the header now. Reading the batches throws if the rest is damaged or cut off. */
export async function decodeBackup(bytes: AsyncIterable<Buffer>): Promise<Contents> {
  const lines = splitLines(bytes);
  let first: unknown;
  try {
    first = JSON.parse((await lines.next()).value ?? '');
  } catch (error) {
    throw damaged(error);
  }
  const formatVersion = anyHeader.safeParse(first).data?.formatVersion ?? 0;
  if (formatVersion > FORMAT_VERSION) throw tooNew('format', formatVersion, FORMAT_VERSION);
  const schemaVersion = header.safeParse(first).data?.schemaVersion;
  if (!formatVersion || !schemaVersion) throw damaged('it has no header');
  if (schemaVersion > SCHEMA_VERSION) throw tooNew('schema', schemaVersion, SCHEMA_VERSION);
  return { schemaVersion, batches: decodeBatches(lines) };
}

async function* decodeBatches(lines: AsyncIterable<string>): AsyncIterable<RowBatch> {
  let hasEnded = false;
  try {
    // To the very end, since that is where gzip compares its checksum.
    for await (const line of lines) {
      hasEnded = line === END;
      if (hasEnded) continue;
      const { data } = batch.safeParse(JSON.parse(line));
      if (!data) throw new Error('a line is not a batch of rows');
      yield data;
    }
  } catch (error) {
    throw damaged(error);
  }
  if (!hasEnded) throw damaged('it has no end mark');
}

async function* splitLines(bytes: AsyncIterable<Buffer>): AsyncGenerator<string, undefined> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (let chunk of bytes) {
    for (let end; (end = chunk.indexOf(NEWLINE)) >= 0; chunk = chunk.subarray(end + 1)) {
      yield Buffer.concat([...parts, chunk.subarray(0, end)]).toString();
      parts = [];
      size = 0;
    }
    parts.push(chunk);
    size += chunk.length;
    if (size > MAX_LINE_BYTES) throw new Error('a line is too long');
  }
}

function damaged(cause: unknown): Error {
  // The parser's own message quotes the file, which holds tenants' data.
  const reason = cause instanceof SyntaxError ? 'a line is not JSON' : messageOf(cause);
  return new Error(`The file is damaged, cut off or not a backup: ${reason}.`);
}

function tooNew(what: string, version: number, known: number): Error {
  return new Error(
    `The backup's ${what} is at version ${version}, newer than the ${known} that this ` +
      'nestjs-mcp-catalog knows. Upgrade the package.',
  );
}
