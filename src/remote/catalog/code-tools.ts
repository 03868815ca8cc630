import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import { messageOf } from '../../core/common/errors';
import { type JsonObject, deepFreeze, isObject } from '../../core/common/json/json';
import type { McpToolDefinition } from '../../core/common/mcp-types';
import type { CodeTool, CodeToolDefinition } from '../../core/options/code-tool';
import { Settings } from '../../core/options/settings';
import type { CatalogTool } from './catalog-tool';
import { TOOL_METADATA } from './mcp-tool.decorator';
import { compileSchema } from './schemas/schema-compiler';
import { listedTool } from './tool-checks';
import { isToolName } from './tool-names';

/** The tools written in the host's code: the `tools` option and methods with `@McpTool()`. */
@Injectable()
export class CodeTools implements OnModuleInit {
  private tools?: Map<string, CatalogTool>;

  constructor(
    private readonly settings: Settings,
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
  ) {}

  /** Found on first use, since a module of the host's may ask before this one is initialised. */
  get byName(): ReadonlyMap<string, CatalogTool> {
    return (this.tools ??= this.findAll());
  }

  /** Reads the tools at start-up, so that a mistake in one stops the application at once. */
  onModuleInit(): void {
    this.tools ??= this.findAll();
  }

  private findAll(): Map<string, CatalogTool> {
    const tools = new Map<string, CatalogTool>();
    for (const tool of [...this.settings.tools, ...this.decorated()]) this.add(tools, tool);
    return tools;
  }

  private add(tools: Map<string, CatalogTool>, code: CodeTool): void {
    const { name, description, requiresApproval = false } = code;
    const refuse = (why: string) => new Error(`The code tool "${name}" ${why}.`);
    if (!isToolName(name)) throw refuse('needs a name of 1 to 64 letters, digits, _ or -');
    if (tools.has(name)) throw refuse('is defined twice');

    const inputSchema: JsonObject = { type: 'object', ...code.inputSchema };
    if (inputSchema.type !== 'object' || '_def' in (code.inputSchema ?? {})) {
      throw refuse('needs as its inputSchema a plain JSON Schema of type "object"');
    }
    try {
      compileSchema(inputSchema, { trusted: true });
    } catch (error) {
      throw refuse(`has an invalid inputSchema: ${messageOf(error)}`);
    }
    const definition = structuredClone({ name, description, inputSchema }) as McpToolDefinition;
    const listed = deepFreeze(listedTool(definition));
    tools.set(name, { kind: 'code', name, requiresApproval, code, ...listed });
  }

  private *decorated(): Iterable<CodeTool> {
    const seen = new Set<unknown>();
    for (const wrapper of [...this.discovery.getProviders(), ...this.discovery.getControllers()]) {
      const instance: unknown = wrapper.instance;
      if (!isObject(instance) || seen.has(instance)) continue;
      seen.add(instance);

      const prototype = Object.getPrototypeOf(instance) as Record<string, CodeTool['handler']>;
      for (const name of this.scanner.getAllMethodNames(prototype)) {
        const method = prototype[name] as CodeTool['handler'];
        const definition = Reflect.getMetadata(
          TOOL_METADATA,
          method,
        ) as Partial<CodeToolDefinition>;
        if (!definition) continue;
        if (!wrapper.isDependencyTreeStatic()) {
          throw new Error(`@McpTool() on ${name} needs a provider that is not request-scoped.`);
        }
        yield { name, ...definition, handler: method.bind(instance) };
      }
    }
  }
}
