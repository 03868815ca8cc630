import { z } from 'zod';
import { RPC } from '../../../core/common/rpc-codes';
import { excerpt } from '../../../core/common/text';

const MAX_PROBLEMS = 5;
/** The SDK ends its message with the validator's findings as JSON. */
const DUMP = /^Invalid params for ([\w/]+): (\[.*\])$/s;

const ISSUES = z.array(
  z.object({
    path: z.array(z.union([z.string(), z.number()])),
    message: z.string(),
    expected: z.string().optional(),
    values: z.array(z.unknown()).optional(),
  }),
);

const TYPES: Record<string, string> = { object: 'an object', record: 'an object', array: 'a list' };

/** The SDK's refusal of a request's params as sentences that name each field. Any other error stays as it is. */
export function withoutDump<Failure extends { code: number; message: string }>(
  error: Failure,
): Failure {
  const [, method, dump] = (error.code === RPC.invalidParams && DUMP.exec(error.message)) || [];
  const issues = dump && ISSUES.safeParse(parsed(dump)).data;
  if (!issues) return error;
  const problems = issues.slice(0, MAX_PROBLEMS).map(describe);
  return { ...error, message: `Invalid params for ${method}: ${problems.join('; ')}.` };
}

function describe({ path, message, expected, values }: z.output<typeof ISSUES>[number]): string {
  const field = excerpt(path.join('.'), 100);
  if (values) return `${field} must be one of ${excerpt(values.join(', '))}`;
  if (message.endsWith('received undefined')) return `${field} is required`;
  return `${field} ${expected ? `must be ${TYPES[expected] ?? `a ${expected}`}` : 'has none of the forms that MCP allows'}`;
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
