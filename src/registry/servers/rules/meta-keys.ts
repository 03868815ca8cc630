import type { FieldProblem } from '../../../core/common/errors';
import { excerpt } from '../../../core/common/text';

export const KEY = /^[A-Za-z0-9][\w./:-]*$/;
/** These belong to one connection, or to tracing. */
const RESERVED_NAMES = ['progresstoken', 'traceparent', 'tracestate', 'baggage'];
/** MCP reserves the prefixes with one of its two labels. The third is the gateway's own. */
const RESERVED_LABELS = ['modelcontextprotocol', 'mcp', 'nestjs-mcp-catalog'];

/** What is wrong with the keys in `forwardMeta`. */
export function metaKeyProblems(keys: string[] = []): FieldProblem[] {
  return keys.flatMap((key) => {
    const problem = !KEY.test(key)
      ? 'is not a key: write each in full, in letters, digits and . / : _ -'
      : isReserved(key.toLowerCase()) && 'is reserved, and is never passed on';
    return problem
      ? { field: 'forwardMeta', message: `has "${excerpt(key, 60)}", which ${problem}` }
      : [];
  });
}

function isReserved(key: string): boolean {
  if (!key.includes('/')) return RESERVED_NAMES.includes(key);
  const labels = key.slice(0, key.indexOf('/')).split('.');
  // `com.example.mcp/` is a company's own, and `dev.mcp/` and the older `mcp.dev/` are not.
  return labels
    .slice(0, Math.max(2, labels.length - 1))
    .some((label) => RESERVED_LABELS.includes(label));
}
