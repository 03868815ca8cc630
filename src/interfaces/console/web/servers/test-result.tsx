import type { McpTestResult } from '../../../../remote/discovery/server-tester';
import { plural } from '../ui/format';
import { Notice } from '../ui/notice';
import type { ServerValues } from './server-values';
import { StatusNotices } from './status-notices';

export function TestResult({ result, tried }: { result: McpTestResult; tried: ServerValues }) {
  const signsIn = tried.oauthEnabled && tried.oauthAuthorizationMode === 'AuthorizationCode';
  if (result.state === 'needs_authorization' && (signsIn || tried.userHeaders.trim())) {
    return (
      <Notice tone="info" title={`A test cannot use ${signsIn ? 'a sign-in' : "a user's own key"}`}>
        Save the server. Its page then shows whether it works, and lets you{' '}
        {signsIn ? 'sign in' : 'enter your key'}.
      </Notice>
    );
  }
  return (
    <>
      {result.state === 'ready' && (
        <Notice tone="success" title={`Connected, and found ${plural(result.toolCount, 'tool')}`}>
          <code class="clamp">{result.tools.map(({ name }) => name).join(', ')}</code>
        </Notice>
      )}
      <StatusNotices server={{ status: result, oauthEnabled: tried.oauthEnabled }} />
    </>
  );
}
