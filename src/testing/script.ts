import type { IncomingHttpHeaders } from 'node:http';
import type { JsonObject } from '../core/common/json/json';
import type { McpElicitation, McpElicitationAnswer, McpLogMessage } from '../core/common/mcp-types';

/** What a scripted server offers and how it speaks. Lists are sent as given, mistakes included. */
export interface Script {
  /** `"modern"` speaks only 2026-07-28; `"legacy"` only the versions before it. Default legacy. */
  era?: 'legacy' | 'modern';
  /** `"sse"` is the HTTP+SSE transport of 2024-11-05, in the legacy era. Default streamable. */
  transport?: 'streamable-http' | 'sse';
  /** What a legacy server answers `initialize` with. Default the version that the client asks for. */
  protocolVersion?: string;
  /** A reply that follows progress, a log or a question is always SSE. Default `"json"`. */
  replyAs?: 'json' | 'sse';
  /** When false, a legacy server hands out no session id. Default true. */
  sessions?: boolean;
  /** Sent in the handshake. Default none. */
  instructions?: string;
  /** Default one tool, `echo`, which returns its `message`. */
  tools?: ScriptedTool[];
  resources?: ScriptedResource[];
  resourceTemplates?: ScriptedResourceTemplate[];
  prompts?: ScriptedPrompt[];
  /** Advertise and send `list_changed`. Default false. */
  listChanged?: boolean;
  /** Entries on each page of a list. Default all. */
  pageSize?: number;
  /** Replaces the capabilities that follow from the rest of the script. */
  capabilities?: JsonObject;
  /** Adds or replaces JSON-RPC methods, such as `completion/complete`. Each returns its result. */
  methods?: Record<string, ScriptedHandler<JsonObject>>;
}

/** Throwing an error with a numeric `code`, and perhaps `data`, answers with that JSON-RPC error. */
export type ScriptedHandler<Result = string | JsonObject> = (
  args: JsonObject,
  context: ScriptedContext,
) => Result | Promise<Result>;

export interface ScriptedTool extends JsonObject {
  name: string;
  /** Default `{ type: 'object' }`. Set it to `undefined` to list a tool without one. */
  inputSchema?: unknown;
  /** Returns a text or a tool result. Default the arguments as JSON text. */
  handler?: ScriptedHandler;
}

interface Readable extends JsonObject {
  mimeType?: string;
  text?: string;
  /** Binary content, in base64. */
  blob?: string;
  /** Given `{ uri }`, returns a text or a whole result, in place of `text` and `blob`. */
  handler?: ScriptedHandler;
}

export interface ScriptedResource extends Readable {
  uri: string;
}

export interface ScriptedResourceTemplate extends Readable {
  /** Serves every URI that starts with the text before its first `{`. */
  uriTemplate: string;
}

export interface ScriptedPrompt extends JsonObject {
  name: string;
  /** Returns the text of one user message, or a whole result. Default the arguments as JSON. */
  handler?: ScriptedHandler;
}

/** What a handler can see and do while its request is open. */
export interface ScriptedContext {
  /** Aborts when the client cancels or disconnects. */
  signal: AbortSignal;
  headers: IncomingHttpHeaders;
  /** The request's `_meta`. */
  meta: JsonObject;
  /** Sent only if the client asked for progress. */
  progress: (progress: number, total?: number, message?: string) => void;
  /** A modern server sends it only if the request names a log level. Default level `"info"`. */
  log: (data: unknown, level?: McpLogMessage['level']) => void;
  /** Sends any notification on the request's own stream. */
  notify: (method: string, params?: JsonObject) => void;
  /** Asks the user, as a request in the legacy era and an `input_required` round in the modern. */
  elicit: (question: McpElicitation) => Promise<McpElicitationAnswer>;
  /** Asks the client for anything else in the same way, such as `roots/list`. */
  ask: (method: string, params?: JsonObject) => Promise<JsonObject>;
}

export interface JsonRpcMessage {
  jsonrpc?: string;
  id?: string | number | null;
  method?: string;
  params?: JsonObject;
  result?: JsonObject;
  error?: { code: number; message: string; data?: unknown };
}

export interface RecordedRequest {
  /** The HTTP method. */
  method: string;
  /** With the query string. */
  path: string;
  headers: IncomingHttpHeaders;
  /** Absent when the body is not a JSON object. */
  message?: JsonRpcMessage;
}

export interface RecordedCall {
  name: string;
  arguments: JsonObject;
  headers: IncomingHttpHeaders;
}
