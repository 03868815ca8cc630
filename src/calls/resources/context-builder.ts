import type { McpCancelSignal } from '../../core/common/cancellation';
import { timerDelay } from '../../core/common/duration';
import { McpCatalogError, hasCode } from '../../core/common/errors';
import { trimToBytes } from '../../core/common/text';
import { onAbort } from '../../core/common/waiting';
import type { Settings } from '../../core/options/settings';
import type {
  McpContext,
  McpContextResource,
  McpResourceContents,
} from '../../remote/resources/resource';
import { CONTEXT_PREAMBLE, delimit, textOf } from './resource-text';

const MAX_READS_AT_ONCE = 4;
/** A context may take this many times `toolCallTimeout`, so that one read that times out does not fail the rest. */
const TIMEOUT_FACTOR = 2;

type Limits = Pick<
  Settings,
  'maxResourceBytesPerResource' | 'maxResourceBytesTotal' | 'toolCallTimeout'
>;
type Read = (entry: string, signal: AbortSignal) => Promise<McpResourceContents>;

/** Fills the budget in the order given. It reads a few entries ahead, and stops once it is full. */
export async function buildContext(
  entries: string[],
  read: Read,
  limits: Limits,
  signal?: McpCancelSignal,
): Promise<McpContext> {
  const done = new AbortController();
  const stop = new AbortController();
  const stopListening = onAbort(signal ? [signal, done.signal] : [done.signal], () => stop.abort());
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    const expire = () => {
      reject(tooLate());
      done.abort();
    };
    timer = setTimeout(expire, timerDelay(TIMEOUT_FACTOR * limits.toolCallTimeout));
  });
  const unread = entries.values();
  const reading: Promise<{ text: string; isCut: boolean } | { error: unknown }>[] = [];
  const readNext = () => {
    const { value: entry } = unread.next();
    if (entry === undefined) return;
    reading.push(
      (done.signal.aborted ? deadline : Promise.race([deadline, read(entry, stop.signal)])).then(
        ({ contents }) =>
          capped(contents.map(textOf).join('\n\n'), limits.maxResourceBytesPerResource),
        (error: unknown) => ({ error }),
      ),
    );
  };

  const resources = entries.map((uri): McpContextResource => ({
    uri,
    bytes: 0,
    truncated: false,
    skipped: true,
  }));
  const blocks: string[] = [];
  let room = limits.maxResourceBytesTotal;
  try {
    for (let count = 1; count < MAX_READS_AT_ONCE; count++) readNext();
    for (const resource of resources) {
      readNext();
      const outcome = await reading.shift()!;
      if ('error' in outcome) {
        resource.error = failureOf(outcome.error);
        continue;
      }
      const text = trimToBytes(outcome.text, room);
      resource.bytes = Buffer.byteLength(text);
      resource.truncated = outcome.isCut || text.length < outcome.text.length;
      resource.skipped = false;
      blocks.push(delimit(resource.uri, text, resource.truncated));
      room -= resource.bytes;
      if (room === 0 || text.length < outcome.text.length) break;
    }
  } finally {
    clearTimeout(timer);
    done.abort();
    stopListening();
  }
  return { text: blocks.length > 0 ? [CONTEXT_PREAMBLE, ...blocks].join('\n\n') : '', resources };
}

/** What is kept is a copy, since a slice of a string would keep all of the string in memory. */
function capped(whole: string, maxBytes: number) {
  const start = trimToBytes(whole, maxBytes);
  const isCut = start.length < whole.length;
  return { text: isCut ? structuredClone(start) : whole, isCut };
}

function tooLate(): McpCatalogError {
  const message = `The context ran out of time (${TIMEOUT_FACTOR} times toolCallTimeout) before this resource was read.`;
  return new McpCatalogError('server_timeout', message);
}

/**
 * Turns a failed read into that resource's `error`. A cancellation or an unexpected error is thrown
 * again.
 */
function failureOf(error: unknown): McpContextResource['error'] {
  if (!(error instanceof McpCatalogError)) throw error;
  const { code, message } = error;
  if (hasCode(error, 'cancelled')) throw error;
  return { code, message };
}
