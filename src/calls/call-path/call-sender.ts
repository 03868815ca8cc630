import { Injectable } from '@nestjs/common';
import type { McpToolResult } from '../../core/common/mcp-types';
import { Settings } from '../../core/options/settings';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import type { RequestOptions } from '../../remote/connections/connection';
import { ConnectionPool } from '../../remote/connections/pool/connection-pool';
import { ExpectedTools } from '../../remote/discovery/expected-tools';
import { ResourceReader } from '../../remote/resources/resource-reader';
import { ResourceTool } from '../../remote/resources/resource-tool';
import { ServerPrompts } from '../../remote/resources/server-prompts';
import type { Permission } from '../approvals/approval-gate';
import { readableWithApps } from '../restrictions/restriction';
import { checkingAnswers } from './answer-check';
import type { CallContext, CallResult } from './call-context';
import { CallRecorder } from './call-recorder';
import { runCodeTool } from './code-tool-runner';

/** Sends a permitted call to wherever its target lives. The connection scrubs what comes back. */
@Injectable()
export class CallSender {
  constructor(
    private readonly pool: ConnectionPool,
    private readonly expectedTools: ExpectedTools,
    private readonly reader: ResourceReader,
    private readonly resourceTool: ResourceTool,
    private readonly prompts: ServerPrompts,
    private readonly settings: Settings,
  ) {}

  /** Opens a socket to the call's server, so that this overlaps with committing its record. */
  warm({ target }: CallContext): void {
    if (target.source) this.pool.warm(target.source);
  }

  /** Opens the connection and session for a call that waits for approval. The call itself is not sent. */
  prepare({ request, target }: CallContext): void {
    if (target.kind !== 'tool' || target.tool.kind !== 'remote') return;
    const { source, version } = target.tool;
    if (!this.pool.warm(source)) return;
    const connection = this.pool.get(source, request.caller);
    // The call itself will meet the same failure, and report it.
    connection.prepare(this.expectedTools.of(source, version)).catch(() => {});
  }

  send(
    call: CallContext,
    permission: Permission,
    record: CallRecorder,
    beforeSend: RequestOptions['beforeSend'],
  ): Promise<CallResult> {
    const { request, target, restriction } = call;
    const { signal, onProgress, onLog, onElicitation } = request.options;
    const onWarning = (warning: string) => record.warn(warning);
    const options: RequestOptions = {
      timeout: this.settings.toolCallTimeout,
      meta: call.meta,
      signal,
      onProgress,
      onLog,
      onElicitation: onElicitation && checkingAnswers(onElicitation, onWarning),
      beforeSend,
      onReplySize: (bytes) => (record.responseBytes = bytes),
      onWarning,
    };
    switch (target.kind) {
      case 'tool':
        return this.callTool(call, target.tool, permission, record.callId, options);
      case 'resource':
        return this.reader.read(
          { ...target, readable: readableWithApps(restriction, target.server, target.source) },
          target.uri,
          options,
        );
      case 'prompt':
        return this.prompts.get(target, target.name, request.args, options);
      case 'completion':
        return this.prompts.complete(target, target.request, options);
    }
  }

  private callTool(
    { request: { caller, args }, restriction }: CallContext,
    tool: CatalogTool,
    { approvalId, isByRule }: Permission,
    callId: string,
    options: RequestOptions,
  ): Promise<McpToolResult> {
    if (tool.kind === 'code') {
      const run = () => runCodeTool(tool.code, args, { caller, callId }, options);
      return options.beforeSend?.()?.then(run) ?? run();
    }
    const { source } = tool;

    if (tool.kind === 'resource') {
      const readable = restriction.readable(source.server.name, tool.name);
      return this.resourceTool.run(
        { caller, source: { ...source, caller }, readable },
        args,
        options,
      );
    }
    // An approval, an allow rule and a pin each hold for one definition of the tool.
    const isBound = approvalId !== null || isByRule || source.server.definition.pinTools;
    const expected = isBound ? this.expectedTools.of(source, tool.version) : undefined;
    return this.pool.get(source, caller).callTool(tool.definition, args, options, expected);
  }
}
