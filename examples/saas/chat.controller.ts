import { Body, Controller, Inject, Post, Req, Res } from '@nestjs/common';
import { type LanguageModel, convertToModelMessages, stepCountIs, streamText } from 'ai';
import { McpToolsService } from 'nestjs-mcp-catalog';
import { decideApprovals, mcpTools } from 'nestjs-mcp-catalog/ai';
import { callerOf } from './catalog.module';

/** What `useChat` posts to. A user's answer to an approval request comes back in `messages`. */
@Controller('chat')
export class ChatController {
  constructor(
    private readonly service: McpToolsService,
    @Inject('MODEL') private readonly model: LanguageModel,
  ) {}

  @Post()
  async chat(@Req() request, @Body() body, @Res() response) {
    const caller = callerOf(request);
    const options = { context: { agentId: 'chat', runId: body.id } };
    const tools = await mcpTools(this.service, caller, options);
    const messages = await convertToModelMessages(body.messages, { tools });
    await decideApprovals(this.service, caller, messages, options);
    const run = streamText({ model: this.model, tools, messages, stopWhen: stepCountIs(10) });
    await run.pipeUIMessageStreamToResponse(response);
  }
}
