import { Injectable } from '@nestjs/common';
import { hasCode } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { type McpToolResult, errorResult } from '../../core/common/mcp-types';
import type { RequestOptions } from '../connections/connection';
import type { McpResourceContents } from './resource';
import { type ResourceAccess, ResourceReader } from './resource-reader';

/** What a model needs to choose a resource. */
const LISTED_FIELDS = ['uri', 'uriTemplate', 'name', 'description', 'mimeType'];

const INCOMPLETE = 'This list is incomplete: the server has more than can be listed.';

/** Runs `{server}_read_resource`. */
@Injectable()
export class ResourceTool {
  constructor(private readonly reader: ResourceReader) {}

  async run(
    access: ResourceAccess,
    { uri }: JsonObject,
    options: RequestOptions,
  ): Promise<McpToolResult> {
    if (typeof uri !== 'string' || uri === '') {
      const listed = await this.reader.list(access);
      const texts = [
        JSON.stringify(listed, LISTED_FIELDS),
        ...(listed.incomplete ? [INCOMPLETE] : []),
      ];
      return { content: texts.map((text) => ({ type: 'text', text })) };
    }
    try {
      return { content: (await this.reader.read(access, uri, options)).contents.map(blockOf) };
    } catch (error) {
      // The failure is returned as a tool result, so that the model can correct its request.
      if (!hasCode(error, 'not_found')) throw error;
      return errorResult(`${error.message} Call this tool without a uri to see what can be read.`);
    }
  }
}

/** Text goes in a text block, the one kind that every client shows to its model. */
function blockOf(
  resource: McpResourceContents['contents'][number],
): McpToolResult['content'][number] {
  return 'text' in resource && typeof resource.text === 'string'
    ? { type: 'text', text: resource.text }
    : { type: 'resource', resource };
}
