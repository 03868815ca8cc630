import { Injectable } from '@nestjs/common';
import { Redactor as PiiRedactor } from '@redactpii/node';
import { type McpCall, McpCallDenied, type McpInterceptor } from 'nestjs-mcp-catalog';

/** Keeps personal data from leaving for a server, and from reaching a model in a result. */
@Injectable()
export class Redactor implements McpInterceptor {
  private readonly pii = new PiiRedactor();

  before(call: McpCall) {
    if (call.annotations.destructiveHint && !call.context.runId) {
      throw new McpCallDenied('A call that may destroy something must be part of a run.');
    }
    return { arguments: this.pii.redactObject(call.arguments) };
  }

  after(_call: McpCall, result: object) {
    return { result: this.pii.redactObject(result) };
  }
}
