import { APPROVAL_TYPES } from '../feed/feed-item';

/** Every action that the audit trail records. */
const AUDIT_ACTIONS = {
  server: ['created', 'updated', 'deleted'],
  credentials: ['entered', 'removed'],
  oauth: ['connected', 'disconnected'],
  tools: ['discovered'],
  tool: ['added', 'changed', 'removed', 'accepted'],
  'tool.instructions': ['added', 'changed', 'removed', 'accepted'],
  toolset: ['created', 'updated', 'deleted'],
  rule: ['created', 'deleted'],
  approval: ['approved', 'rejected', 'closed', 'withdrawn'],
  call: ['viewed'],
  webhook: ['created', 'updated', 'deleted', 'rotated'],
  key: ['created', 'revoked'],
};

/** Every type that an item of the feed can have. */
export const EVENT_TYPES = [
  'call.finished',
  ...APPROVAL_TYPES,
  ...Object.entries(AUDIT_ACTIONS).flatMap(([subject, verbs]) =>
    verbs.map((verb) => `audit.${subject}.${verb}`),
  ),
];

/** Whether it is a type, `*`, or the start of some type with `.*` after it. */
export function isEventPattern(pattern: string): boolean {
  return (
    /^(\*|[\w.]+(\.\*)?)$/.test(pattern) && EVENT_TYPES.some((type) => isWanted([pattern], type))
  );
}

export function isWanted(patterns: string[], type: string): boolean {
  return patterns.some((pattern) =>
    pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : type === pattern,
  );
}
