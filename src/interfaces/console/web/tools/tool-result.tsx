import type { McpToolResult } from '../../../../core/common/mcp-types';
import { StateBadge } from '../ui/badge';
import { Card } from '../ui/card';
import { ContentBlock } from '../ui/content-block';
import { JsonBlock } from '../ui/exact-text';
import { listOf } from '../ui/json';
import { useParts } from '../ui/table';

export function ToolResult({
  result: { content, structuredContent, isError },
}: {
  result: McpToolResult;
}) {
  const { shown, more } = useParts(listOf(content));
  const isStructured = structuredContent !== undefined;
  return (
    <Card
      title="Result"
      actions={
        <span role="status">
          <StateBadge look={isError ? ['Tool error', 'danger'] : ['OK', 'success']} />
        </span>
      }
    >
      {shown.map((block, index) => (
        <ContentBlock key={index} block={block} />
      ))}
      {more}
      {isStructured && (
        <div class="stack tight">
          <h3>Structured content</h3>
          <JsonBlock value={structuredContent} />
        </div>
      )}
      {shown.length === 0 && !isStructured && <p class="muted">The result is empty.</p>}
    </Card>
  );
}
