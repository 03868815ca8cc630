import type { McpAuditEntry } from '../../../../core/audit/audit.repository';
import { listOf, textOf } from '../ui/json';

/** Each action in words, which its target follows. */
export const ACTIONS = new Map(
  Object.entries({
    'server.created': 'Added the server',
    'server.updated': 'Changed the server',
    'server.deleted': 'Deleted the server',
    'credentials.entered': 'Entered a key for',
    'credentials.removed': 'Removed a key for',
    'oauth.connected': 'Signed in to',
    'oauth.disconnected': 'Ended a sign-in to',
    'tools.discovered': 'Found the tools of',
    'tool.added': 'Found the new tool',
    'tool.changed': 'Found a change to',
    'tool.removed': 'No longer found',
    'tool.accepted': 'Accepted the tool',
    'tool.instructions.added': 'Found instructions from',
    'tool.instructions.changed': 'Found changed instructions from',
    'tool.instructions.removed': 'No longer found instructions from',
    'tool.instructions.accepted': 'Accepted the instructions of',
    'toolset.created': 'Added the toolset',
    'toolset.updated': 'Changed the toolset',
    'toolset.deleted': 'Deleted the toolset',
    'rule.created': 'Added a rule for',
    'rule.deleted': 'Deleted a rule for',
    'approval.approved': 'Approved a call of',
    'approval.rejected': 'Rejected a call of',
    'approval.closed': 'Closed a request for',
    'approval.withdrawn': 'Withdrew a request or a decision for',
    'call.viewed': 'Looked at a captured call of',
    'webhook.created': 'Added the webhook',
    'webhook.updated': 'Changed the webhook',
    'webhook.deleted': 'Deleted the webhook',
    'webhook.rotated': 'Replaced the secret of the webhook',
    'key.created': 'Made an API key for',
    'key.revoked': 'Revoked an API key of',
  }),
);

/** An entry in one line. */
export function summaryOf(entry: McpAuditEntry): string {
  const { action, target, details } = entry;
  if (action.startsWith('credentials.')) return keyChangeOf(entry);
  const words = ACTIONS.get(action) ?? action;
  // The target of a tool's change is its server, and that of a key's is its id.
  const tool = action.startsWith('tool.') && textOf(details.tool);
  if (tool) return `${words} ${target} › ${tool}`;
  return `${words} ${action.startsWith('key.') ? textOf(details.userId) : target}`;
}

function keyChangeOf({ action, target, userId, details }: McpAuditEntry): string {
  const owner = textOf(details.owner);
  const whose = owner === userId ? 'their own key' : `the key of ${owner}`;
  const headers = listOf(details.headers).map(textOf).join(', ');
  return `${userId} ${action.split('.')[1]} ${whose} for ${target}${headers && ` (${headers})`}`;
}
