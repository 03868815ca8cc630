import { Param, Req } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { invalid } from '../../core/common/errors';
import { parseDto } from '../../core/common/validation';
import { contextOf } from '../../core/http/call-context';
import { EventStream, acceptsEventStream } from '../../core/http/event-stream';
import { JsonBody, Reply } from '../../core/http/parameters';
import { type HttpReply, type HttpRequest, disconnectSignal } from '../../core/http/platform';
import { problemOf } from '../../core/http/problem';
import { bodyLease } from '../../core/http/request-memory.guard';
import { Answer, McpController, Route, SENT } from '../../core/http/route';
import { alreadyCounted } from '../../core/memory/counted-arguments';
import { Caller } from '../../core/tenancy/tenant.guard';
import type { McpCallAnswer, McpCallOptions } from '../call-path/call';
import type { ElicitationAnswerDto } from '../call-path/elicitation-answer.dto';
import { Elicitations } from '../call-path/elicitations';
import { CallDto } from './call.dto';
import { McpToolsService } from './mcp-tools.service';

@McpController()
export class CallController {
  constructor(
    private readonly tools: McpToolsService,
    private readonly elicitations: Elicitations,
  ) {}

  /**
   * Call a tool. The answer is 202 if the call needs approval. With `Accept: text/event-stream` it
   * is a stream of `progress`, `log`, `approval` and `elicitation` events, then `result` or `error`.
   */
  @Route('POST', 'tools/:name/call', 'agent')
  async call(
    @Caller() caller: McpCaller,
    @Param('name') name: string,
    @JsonBody() body: CallDto,
    @Req() request: HttpRequest,
    @Reply() reply: HttpReply,
  ): Promise<Answer<McpCallAnswer> | typeof SENT> {
    const {
      arguments: args,
      elicitation,
      toolset,
      waitForApproval,
      context,
      _meta,
    } = parseDto(CallDto, body);
    const call = (hooks?: McpCallOptions) =>
      this.tools.call(caller, name, alreadyCounted(args, bodyLease(request)), {
        toolset,
        waitForApproval,
        context: contextOf(request, context),
        _meta,
        signal: disconnectSignal(reply),
        ...hooks,
      });

    if (acceptsEventStream(request))
      return this.stream(call, reply, elicitation ? caller : undefined);
    if (elicitation) {
      throw invalid([
        { field: 'elicitation', message: 'needs the header Accept: text/event-stream' },
      ]);
    }
    const answer = await call();
    return new Answer(answer, { status: answer.status === 'completed' ? 200 : 202 });
  }

  /** Answer a server's question, by the id of its `elicitation` event. */
  @Route('POST', 'elicitations/:id', 'agent')
  answer(
    @Caller() caller: McpCaller,
    @Param('id') id: string,
    @JsonBody() answer: ElicitationAnswerDto,
  ): Promise<void> {
    return this.elicitations.answer(caller, id, answer);
  }

  /** The stream opens with its first event, so a call that is refused keeps its HTTP status. */
  private async stream(
    call: (hooks: McpCallOptions) => Promise<McpCallAnswer>,
    reply: HttpReply,
    askWhom?: McpCaller,
  ): Promise<typeof SENT> {
    let stream: EventStream | undefined;
    const send = (event: string, data: unknown) =>
      (stream ??= new EventStream(reply)).send(event, data);
    try {
      const answer = await call({
        onProgress: (progress) => send('progress', progress),
        onLog: (message) => send('log', message),
        onApprovalRequired: (approval) => send('approval', approval),
        onElicitation:
          askWhom &&
          ((question, signal) => {
            const schema = question.mode === 'url' ? undefined : question.requestedSchema;
            const { id, answer } = this.elicitations.open(askWhom, signal, schema);
            send('elicitation', { id, question });
            return answer;
          }),
      });
      send('result', answer);
    } catch (error) {
      if (!stream) throw error;
      send('error', problemOf(error));
    }
    stream?.end();
    return SENT;
  }
}
