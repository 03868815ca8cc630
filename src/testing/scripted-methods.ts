import { messageOf } from '../core/common/errors';
import { type JsonObject, isObject } from '../core/common/json/json';
import { ErrorCode } from '../core/common/mcp-sdk';
import type { McpElicitationAnswer } from '../core/common/mcp-types';
import type {
  JsonRpcMessage,
  RecordedCall,
  Script,
  ScriptedContext,
  ScriptedHandler,
  ScriptedTool,
} from './script';

export const SERVER_INFO = { name: 'scripted', version: '1.0.0' };

const ECHO: ScriptedTool = {
  name: 'echo',
  description: 'Returns the message that it is given.',
  inputSchema: {
    type: 'object',
    properties: { message: { type: 'string' } },
    required: ['message'],
  },
  handler: ({ message }) => String(message),
};

/** The part of a handler's context that differs between the eras. */
export type Channel = Pick<ScriptedContext, 'signal' | 'headers' | 'notify' | 'ask'>;

/** Answers, from a script, the JSON-RPC methods that both eras share. */
export class ScriptedMethods {
  readonly calls: RecordedCall[] = [];
  private readonly handlers: Map<string | undefined, ScriptedHandler<JsonObject>>;

  constructor(private readonly script: Script) {
    this.handlers = new Map(
      Object.entries<ScriptedHandler<JsonObject>>({
        'tools/list': (params) =>
          this.page('tools', this.tools, params, () => ({ inputSchema: { type: 'object' } })),
        'resources/list': (params) =>
          this.page('resources', script.resources, params, ({ uri }) => ({ name: uri })),
        'resources/templates/list': (params) =>
          this.page('resourceTemplates', script.resourceTemplates, params, (template) => ({
            name: template.uriTemplate,
          })),
        'prompts/list': (params) => this.page('prompts', script.prompts, params),
        'tools/call': (params, context) => this.callTool(params, context),
        'resources/read': (params, context) => this.readResource(params, context),
        'prompts/get': (params, context) => this.getPrompt(params, context),
        ...script.methods,
      }),
    );
  }

  get instructions(): string | undefined {
    return this.script.instructions;
  }

  get capabilities(): JsonObject {
    const { capabilities, listChanged, resources, resourceTemplates, prompts } = this.script;
    const list = listChanged ? { listChanged } : {};
    return (
      capabilities ?? {
        logging: {},
        tools: list,
        ...((resources ?? resourceTemplates) && { resources: list }),
        ...(prompts && { prompts: list }),
      }
    );
  }

  has(method: string | undefined): boolean {
    return this.handlers.has(method);
  }

  async answer(request: JsonRpcMessage, channel: Channel): Promise<JsonRpcMessage> {
    const { method, params = {} } = request;
    const handler = this.handlers.get(method);
    if (!handler) return { error: { code: ErrorCode.MethodNotFound, message: 'Method not found' } };
    try {
      return { result: await handler(params, contextOf(params, channel)) };
    } catch (error) {
      const { code, data }: JsonObject = isObject(error) ? error : {};
      const rpcCode = typeof code === 'number' ? code : ErrorCode.InternalError;
      return { error: { code: rpcCode, message: messageOf(error), data } };
    }
  }

  private get tools(): ScriptedTool[] {
    return this.script.tools ?? [ECHO];
  }

  private page(
    key: string,
    entries: unknown[] = [],
    { cursor = 0 }: JsonObject,
    defaults?: (entry: JsonObject) => JsonObject,
  ): JsonObject {
    const end = Number(cursor) + (this.script.pageSize ?? Infinity);
    const listed = (entry: unknown) =>
      isObject(entry)
        ? { ...defaults?.(entry), ...entry, text: undefined, blob: undefined }
        : entry;
    return {
      [key]: entries.slice(Number(cursor), end).map(listed),
      nextCursor: end < entries.length ? String(end) : undefined,
    };
  }

  private async callTool(params: JsonObject, context: ScriptedContext): Promise<JsonObject> {
    const name = String(params.name);
    const args = argumentsOf(params);
    this.calls.push({ name, arguments: args, headers: context.headers });
    const tool = this.tools.find((entry) => entry?.name === name) ?? unknown('tool', name);
    const text = await (tool.handler ?? asJson)(args, context);
    return typeof text === 'string' ? { content: [{ type: 'text', text }] } : text;
  }

  private async readResource(params: JsonObject, context: ScriptedContext): Promise<JsonObject> {
    const uri = String(params.uri);
    const { resources, resourceTemplates } = this.script;
    const { mimeType, text, blob, handler } =
      resources?.find((entry) => entry?.uri === uri) ??
      resourceTemplates?.find(({ uriTemplate }) => uri.startsWith(uriTemplate.split('{')[0]!)) ??
      unknown('resource', uri);
    if (blob !== undefined) return { contents: [{ uri, mimeType, blob }] };
    const read = handler ? await handler({ uri }, context) : (text ?? '');
    return typeof read === 'string' ? { contents: [{ uri, mimeType, text: read }] } : read;
  }

  private async getPrompt(params: JsonObject, context: ScriptedContext): Promise<JsonObject> {
    const name = String(params.name);
    const prompt =
      this.script.prompts?.find((entry) => entry?.name === name) ?? unknown('prompt', name);
    const text = await (prompt.handler ?? asJson)(argumentsOf(params), context);
    if (typeof text !== 'string') return text;
    return { messages: [{ role: 'user', content: { type: 'text', text } }] };
  }
}

export function metaOf(params: JsonObject | undefined): JsonObject {
  return isObject(params?._meta) ? params._meta : {};
}

function contextOf(params: JsonObject, channel: Channel): ScriptedContext {
  const meta = metaOf(params);
  const { progressToken } = meta;
  return {
    ...channel,
    meta,
    progress: (progress, total, message) => {
      if (progressToken === undefined) return;
      channel.notify('notifications/progress', { progressToken, progress, total, message });
    },
    log: (data, level = 'info') => channel.notify('notifications/message', { level, data }),
    elicit: (question) =>
      channel.ask('elicitation/create', question) as Promise<McpElicitationAnswer>,
  };
}

function argumentsOf(params: JsonObject): JsonObject {
  return isObject(params.arguments) ? params.arguments : {};
}

function asJson(args: JsonObject): string {
  return JSON.stringify(args);
}

function unknown(kind: string, name: string): never {
  throw Object.assign(new Error(`Unknown ${kind}: ${name}`), { code: ErrorCode.InvalidParams });
}
