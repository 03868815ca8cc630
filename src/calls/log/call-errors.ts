/** The condition on a row of `mcp.calls` that makes it an error. Denied and cancelled calls are not errors. */
export const IS_ERROR = `failure IN ('tool_error', 'failed', 'timeout', 'refused', 'withheld', 'unknown')`;
