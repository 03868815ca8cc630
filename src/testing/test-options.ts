import type { IncomingMessage } from 'node:http';
import type { McpCaller } from '../core/common/caller';
import type { McpOptions } from '../core/options/mcp-options';

/** An admin of the default tenant, but for the fields given. */
export function testCaller(fields: Partial<McpCaller> = {}): McpCaller {
  return { tenantId: 'default', userId: 'tester', role: 'admin', ...fields };
}

/** The headers by which a request names its caller to a module made with `testOptions()`. */
export function callerHeaders(fields: Partial<McpCaller> = {}): Record<string, string> {
  return { 'x-test-caller': encodeURIComponent(JSON.stringify(testCaller(fields))) };
}

/**
 * Options for tests only: a database in memory, loopback servers allowed, and any caller believed
 * who sends `callerHeaders()`.
 */
export function testOptions(options: McpOptions = {}): McpOptions {
  return {
    database: { embedded: ':memory:' },
    allowedPrivateHosts: ['127.0.0.1', '::1', 'localhost'],
    resolveCaller: ({ headers }: IncomingMessage) => {
      const header = headers['x-test-caller'];
      return header ? (JSON.parse(decodeURIComponent(String(header))) as McpCaller) : undefined;
    },
    ...options,
  };
}
