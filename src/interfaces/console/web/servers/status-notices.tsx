import type { McpServerStatus } from '../../../../registry/servers/server-definition';
import { plural } from '../ui/format';
import { Notice } from '../ui/notice';
import { SERVER_STATES } from './server-state';

export function StatusNotices({ status: { state, error, warnings } }: { status: McpServerStatus }) {
  const [label, tone] = SERVER_STATES[state];
  return (
    <>
      {error && (
        <Notice tone={tone} title={label}>
          {error}
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warning" title={plural(warnings.length, 'warning')}>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Notice>
      )}
    </>
  );
}
