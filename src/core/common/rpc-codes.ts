/** The error codes of JSON-RPC, and those that MCP adds. */
export const RPC = {
  /**
   * Our own code. It lies outside JSON-RPC's reserved range, as MCP asks of new codes, and clients
   * already give -32000 meanings of their own.
   */
  refused: -31000,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
  urlElicitationRequired: -32042,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  parseError: -32700,
} as const;
