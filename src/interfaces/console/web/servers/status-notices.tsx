import { plural } from '../ui/format';
import { Notice } from '../ui/notice';
import { inFormTerms } from './form-terms';
import { type WithStatus, stateOf } from './server-state';

export function StatusNotices({ server }: { server: WithStatus }) {
  const { error, warnings } = server.status;
  const [label, tone] = stateOf(server);
  return (
    <>
      {error && (
        <Notice tone={tone} title={label}>
          {inFormTerms(error)}
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warning" title={plural(warnings.length, 'warning')}>
          {warnings.map((warning) => (
            <p key={warning}>{inFormTerms(warning)}</p>
          ))}
        </Notice>
      )}
    </>
  );
}
