import { McpCatalogError } from '../../../core/common/errors';
import { stringifyExactJson } from '../../../core/common/json/exact-json';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { type McpToolResult, errorResult } from '../../../core/common/mcp-types';
import { RPC } from '../../../core/common/rpc-codes';
import type { CatalogTool } from '../../../remote/catalog/catalog-tool';
import { strictBlock } from '../catalog/strict-shapes';
import { withPublicPage, withPublicUri } from '../catalog/url-target';
import { APPROVAL_KEY } from '../relay/approval-wait';
import type { RpcRequest } from '../rpc/rpc-request';

/** A server's result, in a shape that this client accepts. */
export function resultForClient(
  { target, client }: RpcRequest,
  tool: CatalogTool | undefined,
  result: JsonObject,
) {
  const { content, structuredContent, isError, _meta } = result;
  const server = tool?.source?.server.name;
  const blocks = (Array.isArray(content) ? content : []).map((block) =>
    withPublicUri(target, server, strictBlock(block, client.protocolVersion)),
  );
  // Some servers send null for "none".
  const structured = structuredContent ?? undefined;
  // Many clients read only the blocks. The SDK would add some such texts, but with exact numbers in quotes.
  if (structured !== undefined && !blocks.some(isTextBlock)) {
    blocks.push({ type: 'text', text: stringifyExactJson(structured) });
  }
  return {
    content: blocks,
    structuredContent: structured,
    isError: isError === undefined ? undefined : Boolean(isError),
    _meta: isObject(_meta) ? withPublicPage(target, server, withoutProtocolKeys(_meta)) : undefined,
  };
}

function isTextBlock({ type }: JsonObject): boolean {
  return type === 'text';
}

/**
 * Drops the `_meta` keys that belong to the remote server's connection with us, and would confuse
 * the client, and the one by which a result would pose as our request for approval.
 */
function withoutProtocolKeys(meta: JsonObject): JsonObject {
  const isOurs = (key: string) =>
    key === 'progressToken' || key === APPROVAL_KEY || key.startsWith('io.modelcontextprotocol/');
  return Object.fromEntries(Object.entries(meta).filter(([key]) => !isOurs(key)));
}

/**
 * Turns a failure into a tool result. An unknown tool and a server's own JSON-RPC error are thrown
 * again, to be sent as protocol errors.
 */
export function toolErrorOrThrow(error: unknown): McpToolResult {
  if (error instanceof McpCatalogError && (error.code === 'tool_not_found' || isRpcAnswer(error))) {
    throw error;
  }
  return toolError(error);
}

function isRpcAnswer({ code, details }: McpCatalogError): boolean {
  // A link that the user must open is in our message, which the model should see.
  const isLink = details.remote?.code === RPC.urlElicitationRequired;
  return code === 'server_failed' && details.remote !== undefined && !isLink;
}

/**
 * Turns one of our errors into a tool result, because clients show results to their model but not
 * protocol errors.
 */
export function toolError(error: unknown): McpToolResult {
  if (!(error instanceof McpCatalogError)) throw error;
  const { code, message, details } = error;
  return {
    ...errorResult(message),
    _meta: { 'nestjs-mcp-catalog/error': { code, retryAfter: details.retryAfter } },
  };
}
