import { problemOf, refusal } from '../api/client';

const LOCKS: Record<string, string> = {
  enabled: 'This application has disabled this connector, so you cannot enable it.',
  access:
    'This application limits who can use this connector. You can take users and groups off its list, but not add any.',
  requiresApproval: 'This application requires approval for this connector.',
  approvers:
    'This application says who approves calls of this connector. You can narrow that, but not widen it or swap a role for groups.',
  capturePayloads: 'This application captures the arguments and results of this connector.',
  pinTools: 'This application pins the tools of this connector.',
  allowedTools:
    'This application limits the tools of this connector. You can take patterns off its list, but not add or change any. To leave out more, block them.',
  blockedTools:
    'This application blocks some of these tools itself, and they must stay on the list.',
};

/** Throws a `connector_locked` refusal again, saying for each field what the application has set. */
export function explainLocks(error: unknown): never {
  const { code, errors } = problemOf(error) ?? {};
  if (code !== 'connector_locked' || !errors) throw error;
  throw refusal(errors.map(({ field, message }) => ({ field, message: LOCKS[field] ?? message })));
}
