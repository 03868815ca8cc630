import { Play } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { McpApproval } from '../../../../calls/approvals/approval';
import type { McpToolInfo } from '../../../../remote/catalog/catalog-tool';
import type { McpProgress } from '../../../../core/common/mcp-types';
import { ApprovalCard, cardIdOf } from '../approvals/approval-card';
import { SchemaForm } from '../forms/schema-form';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { CodeBlock } from '../ui/exact-text';
import { asText, textOf } from '../ui/json';
import { ErrorNotice, Notice } from '../ui/notice';
import type { OpenCall } from './open-calls';
import { QuestionCard } from './question-card';
import { IDLE } from './tool-call';
import { ToolResult } from './tool-result';

export interface TryToolProps {
  tool: McpToolInfo;
  open: OpenCall;
  /** About the tool, shown below the form. */
  notice: ComponentChildren;
}

/** Two columns: the form, and beside it what comes of the call, above the children. */
export function TryTool({
  tool,
  open,
  notice,
  children,
}: TryToolProps & { children: ComponentChildren }) {
  const call = open.call?.state ?? IDLE;
  const outcome = useRef<HTMLDivElement>(null);
  const news = call.result ?? call.questions[0] ?? call.approval?.id;
  useEffect(() => {
    if (!news) return;
    outcome.current?.firstElementChild?.scrollIntoView({ block: 'nearest' });
    // The button that had the focus has gone with its card.
    if (document.activeElement === document.body) outcome.current?.focus({ preventScroll: true });
  }, [news]);
  return (
    <div class="columns">
      <Card title="Try it" description="This makes a real call in your name, and it is logged.">
        <SchemaForm
          schema={tool.inputSchema}
          error={call.error}
          initial={open.call?.args}
          onSubmit={(args) => open.start(tool, args)}
        >
          <Button submit variant="primary" icon={Play} busy={call.isRunning}>
            Run
          </Button>
          {call.isRunning && <Button onClick={() => open.call?.cancel()}>Cancel</Button>}
        </SchemaForm>
        {notice}
        <ErrorNotice error={call.error} />
        {call.progress && <Progress progress={call.progress} />}
      </Card>
      <div ref={outcome} class="stack" tabIndex={-1}>
        {call.approval && <Waiting approval={call.approval} />}
        {call.questions.map((asked) => (
          <QuestionCard
            key={asked.id}
            {...asked}
            server={tool.server}
            onAnswered={() => open.call?.dismiss(asked)}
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

function Waiting({ approval }: { approval: McpApproval }) {
  return (
    <>
      <Notice tone="info" title="Waiting for approval">
        Nothing has been sent. The call runs as soon as it is approved, on whichever page you are,
        as long as this tab stays open.
      </Notice>
      <ApprovalCard key={cardIdOf(approval)} approval={approval} />
    </>
  );
}
