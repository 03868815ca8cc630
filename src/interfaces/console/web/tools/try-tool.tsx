import { Play } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { McpApproval } from '../../../../calls/approvals/approval';
import type { McpToolInfo } from '../../../../remote/catalog/catalog-tool';
import type { McpProgress } from '../../../../core/common/mcp-types';
import { useApi } from '../api/queries';
import { ApprovalCard } from '../approvals/approval-card';
import { SchemaForm } from '../forms/schema-form';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { CodeBlock } from '../ui/exact-text';
import { asText, textOf } from '../ui/json';
import { ErrorNotice, Notice } from '../ui/notice';
import { QuestionCard } from './question-card';
import { useToolCall } from './tool-call';
import { ToolResult } from './tool-result';

/** Two columns: the form, and beside it what comes of the call, above the children. */
export function TryTool({ tool, children }: { tool: McpToolInfo; children: ComponentChildren }) {
  const call = useToolCall(tool.name);
  const outcome = useRef<HTMLDivElement>(null);
  const news = call.result ?? call.questions[0] ?? call.approval;
  useEffect(() => {
    if (news) outcome.current?.firstElementChild?.scrollIntoView({ block: 'nearest' });
  }, [news]);
  return (
    <div class="columns">
      <Card title="Try it" description="This makes a real call in your name, and it is logged.">
        <SchemaForm
          schema={tool.inputSchema}
          error={call.error}
          onSubmit={(args) => void call.run(args)}
        >
          <Button submit variant="primary" icon={Play} busy={call.isRunning}>
            Run
          </Button>
          {call.isRunning && <Button onClick={call.cancel}>Cancel</Button>}
        </SchemaForm>
        <ErrorNotice error={call.error} />
        {call.progress && <Progress progress={call.progress} />}
      </Card>
      <div ref={outcome} class="stack">
        {call.approval && <Waiting asked={call.approval} />}
        {call.questions.map((asked) => (
          <QuestionCard
            key={asked.id}
            {...asked}
            server={tool.server}
            onAnswered={() => call.dismiss(asked)}
          />
        ))}
        {call.result && <ToolResult result={call.result} />}
        {call.log.length > 0 && (
          <Card title="Server log">
            <CodeBlock
              text={call.log
                .map(({ level, data }) => `[${asText(level)}] ${asText(data)}`)
                .join('\n')}
            />
          </Card>
        )}
        {children}
      </div>
    </div>
  );
}

function Progress({ progress: { progress, total, message } }: { progress: McpProgress }) {
  const isMeasured = Number.isFinite(progress) && Number.isFinite(total);
  return (
    <div>
      <progress aria-label="Progress" {...(isMeasured && { value: progress, max: total })} />
      <p class="muted small">{textOf(message)}</p>
    </div>
  );
}

function Waiting({ asked }: { asked: McpApproval }) {
  const { data: approval = asked } = useApi<McpApproval>(`approvals/${asked.id}`);
  if (approval.status !== 'pending') return null;
  return (
    <>
      <Notice tone="info" title="Waiting for approval">
        Nothing has been sent. The call runs as soon as it is approved.
      </Notice>
      <ApprovalCard approval={approval} />
    </>
  );
}
