// All that we use of @modelcontextprotocol/sdk 1.x. No other file imports it, so that it can be
// replaced here. `npm run check:imports` sees to that.
export { Client } from '@modelcontextprotocol/sdk/client/index.js';
export { type Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
export {
  ContentBlockSchema,
  ElicitResultSchema,
  ErrorCode,
  LoggingLevelSchema,
  McpError,
  PromptSchema,
  ResourceSchema,
  ResourceTemplateSchema,
  ToolSchema,
  type CallToolResult,
  type CompleteRequest,
  type CompleteResult,
  type ElicitRequest,
  type ElicitResult,
  type GetPromptResult,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type LoggingMessageNotification,
  type Progress,
  type Prompt,
  type ReadResourceResult,
  type Resource,
  type ResourceTemplate,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
