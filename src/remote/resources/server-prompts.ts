import { Injectable } from '@nestjs/common';
import { McpCatalogError, invalid } from '../../core/common/errors';
import { type JsonObject, isObject } from '../../core/common/json/json';
import { RPC } from '../../core/common/rpc-codes';
import { excerpt } from '../../core/common/text';
import type { RequestOptions } from '../connections/connection';
import { invalidReply, remoteCode } from '../connections/transport/refusal';
import {
  type McpCompletion,
  type McpCompletionRequest,
  type McpList,
  type McpPrompt,
  type McpPromptResult,
  listOf,
} from './resource';
import { ServerLists } from './server-lists';
import { type ServerAccess, ServerRequests } from './server-requests';

const MAX_REPORTED_ARGUMENTS = 20;

/** A server's prompts, and its suggestions for their arguments and for those of its templates. */
@Injectable()
export class ServerPrompts {
  constructor(
    private readonly lists: ServerLists,
    private readonly requests: ServerRequests,
  ) {}

  async list({ source }: ServerAccess): Promise<McpList<McpPrompt>> {
    const prompts = await this.lists.get(source, 'prompts');
    return listOf([...prompts.values()], prompts.isCutShort);
  }

  async get(
    access: ServerAccess,
    name: string,
    args: JsonObject,
    options: RequestOptions,
  ): Promise<McpPromptResult> {
    const prompt = await this.require(access, 'prompts', name);
    const problems = (prompt.arguments ?? [])
      .filter((argument) => argument.required && !Object.hasOwn(args, argument.name))
      .slice(0, MAX_REPORTED_ARGUMENTS)
      .map((missing) => ({
        field: `arguments.${excerpt(missing.name, 60)}`,
        message: 'is required',
      }));
    if (problems.length > 0) throw invalid(problems, 'invalid_arguments');

    const result = await this.requests.send(
      access,
      'prompts/get',
      { name, arguments: args },
      options,
    );
    if (!Array.isArray(result.messages)) throw invalidReply('its messages are not a list');
    return result as McpPromptResult;
  }

  async complete(
    access: ServerAccess,
    { ref, argument, context }: McpCompletionRequest,
    options: RequestOptions,
  ): Promise<McpCompletion> {
    const none = { completion: { values: [] } };
    if (ref.type === 'ref/prompt') await this.require(access, 'prompts', ref.name);
    else await this.require(access, 'resourceTemplates', ref.uri);
    try {
      const params = { ref, argument, context };
      const result = await this.requests.send(access, 'completion/complete', params, options);
      const hasValues = isObject(result.completion) && Array.isArray(result.completion.values);
      return hasValues ? (result as McpCompletion) : none;
    } catch (error) {
      // The capability cannot tell us beforehand, since 2024-11-05 has the method without it.
      if (remoteCode(error) === RPC.methodNotFound) return none;
      throw error;
    }
  }

  private async require<Kind extends 'prompts' | 'resourceTemplates'>(
    { source }: ServerAccess,
    kind: Kind,
    key: string,
  ) {
    const look = async (newerThan?: number) =>
      (await this.lists.get(source, kind, newerThan)).get(key);
    const item = await this.lists.find(look);
    if (item) return item;
    const what = `${kind === 'prompts' ? 'prompt' : 'template'} "${excerpt(String(key), 100)}"`;
    throw new McpCatalogError('not_found', `There is no ${what} on "${source.server.name}".`);
  }
}
