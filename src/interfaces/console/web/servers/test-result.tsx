import { plural } from '../ui/format';
import { Notice } from '../ui/notice';
import type { TestOutcome } from './connection-test';
import { takesSignIn } from './consequences';
import type { ServerValues } from './server-values';
import { StatusNotices } from './status-notices';

export function TestResult({ result, tried }: { result: TestOutcome; tried: ServerValues }) {
  const signsIn = takesSignIn(tried);
  const lacksUser = result.state === 'needs_authorization' && (signsIn || tried.userHeaders.trim());
  if (lacksUser && !result.isOfStored) {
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
          {result.isOfStored ? (
            `The saved server works with ${signsIn ? 'the sign-in' : 'your key'}.`
          ) : (
            <code class="clamp">{result.tools.map(({ name }) => name).join(', ')}</code>
          )}
        </Notice>
      )}
      <StatusNotices server={{ status: result, oauthEnabled: tried.oauthEnabled }} />
    </>
  );
}
