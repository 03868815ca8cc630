import { HttpException, Logger } from '@nestjs/common';
import { timerDelay } from '../../core/common/duration';
import { McpCatalogError, cancelled, messageOf } from '../../core/common/errors';
import { type McpToolResult, errorResult } from '../../core/common/mcp-types';
import { observe } from '../../core/common/telemetry';
import { tell } from '../../core/common/tell';
import type { CodeTool, CodeToolContext } from '../../core/options/code-tool';
import type { RequestOptions } from '../../remote/connections/connection';
import { MAX_EXTENSION } from '../../remote/connections/remote-call';
import { codeToolResult } from './code-tool-result';

const logger = new Logger('McpCalls');

/** Runs a handler under the same time-out and cancellation as a remote call. */
export function runCodeTool(
  tool: CodeTool,
  args: unknown,
  call: Pick<CodeToolContext, 'caller' | 'callId'>,
  { timeout, signal, onProgress }: RequestOptions,
): Promise<McpToolResult> {
  if (signal?.aborted) return Promise.reject(cancelled());
  const controller = new AbortController();
  const lastExtension = performance.now() + timeout * (MAX_EXTENSION - 1);
  const cancel = () => controller.abort(cancelled());
  const timer = setTimeout(() => {
    const message = `The tool did not finish within toolCallTimeout (${timeout} ms).`;
    controller.abort(new McpCatalogError('server_timeout', message));
  }, timerDelay(timeout));
  signal?.addEventListener('abort', cancel);

  const context: CodeToolContext = {
    ...call,
    signal: controller.signal,
    reportProgress(progress) {
      if (controller.signal.aborted) return;
      if (performance.now() < lastExtension) timer.refresh();
      tell(onProgress, progress);
    },
  };
  return new Promise<McpToolResult>((resolve, reject) => {
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason as Error));
    const operation = { side: 'code', method: 'tools/call', name: tool.name } as const;
    void observe(operation, () => resultOf(tool, args, context)).then(resolve);
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', cancel);
  });
}

async function resultOf(
  tool: CodeTool,
  args: unknown,
  context: CodeToolContext,
): Promise<McpToolResult> {
  try {
    return codeToolResult(await tool.handler(args, context));
  } catch (error) {
    // As in a controller, only an error that was written for the caller is shown to the caller.
    const isForCaller = error instanceof HttpException || error instanceof McpCatalogError;
    if (!isForCaller && !context.signal.aborted) {
      logger.error(
        `The code tool ${tool.name} threw in call ${context.callId}: ${messageOf(error)}`,
      );
    }
    const text = isForCaller
      ? error.message
      : `The tool failed. See the log for call ${context.callId}.`;
    return errorResult(text);
  }
}
