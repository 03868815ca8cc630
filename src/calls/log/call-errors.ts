/** The condition on a row of `mcp.calls` that makes it an error. A denied or cancelled call is none. */
export const IS_ERROR = `failure IN ('tool_error', 'failed', 'timeout', 'refused', 'withheld', 'unknown')`;
