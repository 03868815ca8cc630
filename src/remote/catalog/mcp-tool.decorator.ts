import { SetMetadata } from '@nestjs/common';
import type { CodeToolDefinition } from '../../core/options/code-tool';

export const TOOL_METADATA = Symbol('McpTool');

/**
 * Makes a provider's method a tool that every tenant sees. The method takes `(args, context)`, and
 * `name` defaults to the method's.
 */
export function McpTool(definition: Partial<CodeToolDefinition> = {}): MethodDecorator {
  return SetMetadata(TOOL_METADATA, definition);
}
