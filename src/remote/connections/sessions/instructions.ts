import { scrub } from '../../../core/common/scrub';
import { trimToBytes } from '../../../core/common/text';
import type { ServerInstructions } from '../connection';
import type { Endpoint } from '../transport/endpoint';

const MAX_BYTES = 16 * 1024;
const CUT_WARNING = `The server's instructions are longer than ${MAX_BYTES / 1024} KiB, and only their start is used.`;

/**
 * The `instructions` of a handshake. They are scrubbed before they are cut, so that the cut cannot
 * leave half of a secret.
 */
export function instructionsOf(given: unknown, endpoint: Endpoint): ServerInstructions | undefined {
  if (typeof given !== 'string') return undefined;
  const whole = scrub(scrub(given, endpoint.configuredSecrets()), endpoint.credentials()).trim();
  if (whole === '') return undefined;
  // A slice of a string would keep all of the string in memory.
  const text = structuredClone(trimToBytes(whole, MAX_BYTES));
  return { text, warning: text.length < whole.length ? CUT_WARNING : undefined };
}
