import type { McpTestResult } from '../../../../remote/discovery/server-tester';
import { plural } from '../ui/format';
import { Notice } from '../ui/notice';
import { StatusNotices } from './status-notices';

export function TestResult({ result }: { result: McpTestResult }) {
  return (
    <>
      {result.state === 'ready' && (
        <Notice tone="success" title={`Connected, and found ${plural(result.toolCount, 'tool')}`}>
          <code class="clamp">{result.tools.map(({ name }) => name).join(', ')}</code>
        </Notice>
      )}
      <StatusNotices status={result} />
    </>
  );
}
