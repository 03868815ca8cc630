import { Param, Req } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { parseDto } from '../../core/common/validation';
import { contextOf } from '../../core/http/call-context';
import { JsonBody, QueryString, Reply } from '../../core/http/parameters';
import { type HttpReply, type HttpRequest, disconnectSignal } from '../../core/http/platform';
import { Answer, McpController, Route } from '../../core/http/route';
import { Caller } from '../../core/tenancy/tenant.guard';
import type {
  McpContext,
  McpList,
  McpPrompt,
  McpPromptResult,
  McpResource,
  McpResourceContents,
  McpResourceTemplate,
} from '../../remote/resources/resource';
import { McpResourcesService } from './mcp-resources.service';
import { ContextDto, PromptDto, ReadQuery } from './resource.dto';

@McpController()
export class ResourcesController {
  constructor(private readonly resources: McpResourcesService) {}

  /** List a server's resources, and then its templates. */
  @Route('GET', 'mcp-servers/:name/resources', 'agent')
  list(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
  ): Promise<Answer<(McpResource | McpResourceTemplate)[]>> {
    return this.resources.list(caller, name).then(answerWith);
  }

  /** Read a resource. */
  @Route('GET', 'mcp-servers/:name/resources/read', 'agent')
  read(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @QueryString() query: ReadQuery,
    @Req() request: HttpRequest,
    @Reply() reply: HttpReply,
  ): Promise<McpResourceContents> {
    const { uri } = parseDto(ReadQuery, query);
    return this.resources.read(caller, name, uri, {
      signal: disconnectSignal(reply),
      context: contextOf(request),
    });
  }

  /** Read resources into text for a model. */
  @Route('POST', 'context', 'agent')
  buildContext(
    @Caller() caller: McpCaller,
    @JsonBody() body: ContextDto,
    @Req() request: HttpRequest,
    @Reply() reply: HttpReply,
  ): Promise<McpContext> {
    const { mcpResourceUris, context } = parseDto(ContextDto, body);
    const signal = disconnectSignal(reply);
    return this.resources.buildContext(caller, mcpResourceUris, {
      signal,
      context: contextOf(request, context),
    });
  }

  /** List a server's prompts. */
  @Route('GET', 'mcp-servers/:name/prompts', 'agent')
  listPrompts(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
  ): Promise<Answer<McpPrompt[]>> {
    return this.resources.listPrompts(caller, name).then(answerWith);
  }

  /** Fill in a prompt. */
  @Route('POST', 'mcp-servers/:name/prompts/:prompt', 'agent')
  getPrompt(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @Param('prompt') prompt: string,
    @JsonBody() body: PromptDto,
    @Req() request: HttpRequest,
    @Reply() reply: HttpReply,
  ): Promise<McpPromptResult> {
    const { arguments: args, context, _meta } = parseDto(PromptDto, body);
    const signal = disconnectSignal(reply);
    return this.resources.getPrompt(caller, name, prompt, args, {
      signal,
      _meta,
      context: contextOf(request, context),
    });
  }
}

function answerWith<Item>(list: McpList<Item>): Answer<Item[]> {
  return new Answer(list, list.incomplete ? { headers: { 'x-list-incomplete': 'true' } } : {});
}
