import type { ServerResponse } from 'node:http';
import { Body, Controller, Inject, Post, Req, Res } from '@nestjs/common';
import type { LanguageModel, UIMessage } from 'ai';
import { convertToModelMessages, stepCountIs, streamText } from 'ai';
import { McpToolsService } from 'nestjs-mcp-catalog';
import { decideApprovals, mcpTools } from 'nestjs-mcp-catalog/ai';
import { type SignedIn, callerOf } from './catalog.module.js';

type Chat = { id: string; messages: UIMessage[] };

/** What `useChat` posts to. A user's answer to an approval request comes back in `messages`. */
@Controller('chat')
export class ChatController {
  constructor(
    private readonly service: McpToolsService,
    @Inject('MODEL') private readonly model: LanguageModel,
  ) {}

  @Post()
  async chat(@Req() request: SignedIn, @Body() body: Chat, @Res() response: ServerResponse) {
    const caller = callerOf(request);
    const options = { context: { agentId: 'chat', runId: body.id } };
    const tools = await mcpTools(this.service, caller, options);
    const messages = await convertToModelMessages(body.messages, { tools });
    await decideApprovals(this.service, caller, messages, options);
    const run = streamText({ model: this.model, tools, messages, stopWhen: stepCountIs(10) });
    await run.pipeUIMessageStreamToResponse(response);
  }
}
