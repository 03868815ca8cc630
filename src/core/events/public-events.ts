import type { McpCaller } from '../common/caller';
import { TENANT_OWNER } from '../common/credential-owner';
import { type McpApprovers, isApprover } from '../tenancy/approvers';
import { hasRole } from '../tenancy/roles';
import type { EventMap } from './event-bus';

export const EVENT_TYPES = [
  'server.changed',
  'tools.changed',
  'state.changed',
  'grant.changed',
  'approval.requested',
  'approval.decided',
  'approval.closed',
  'call.finished',
  'rules.changed',
  'toolsets.changed',
] as const;

export type McpEventType = (typeof EVENT_TYPES)[number];

/** Something that happened in a tenant. It holds names and ids, never arguments or results. */
export type McpEvent<Type extends McpEventType = McpEventType> = {
  [Name in Type]: { type: Name } & EventMap[Name];
}[Type];

/** An event tells a caller no more than the routes open to that caller would. */
export function isVisibleTo(caller: McpCaller, event: McpEvent, fields: object): boolean {
  // A caller who is confined to a toolset may not list servers, so gets no events about them.
  if (caller.toolset !== undefined && 'serverId' in event) return false;
  if ('owner' in event) return event.owner === TENANT_OWNER.id || event.owner === caller.userId;
  if ('userId' in event) {
    const { approvers } = fields as EventAudience;
    if (approvers && isApprover(caller, { userId: event.userId, approvers })) return true;
    return hasRole(caller, event.userId === caller.userId ? 'agent' : 'operator');
  }
  return event.type !== 'rules.changed' || hasRole(caller, 'operator');
}

/** An event as hosts and clients get it. */
export function publicEvent<Type extends McpEventType>(
  type: Type,
  fields: EventMap[Type],
): McpEvent<Type> {
  const { limitedTo: _, approvers: __, isPersonal: ___, ...shown } = fields as EventAudience;
  return { type, ...shown } as McpEvent<Type>;
}

/** What some events also carry between replicas, and never to hosts or clients. */
export interface EventAudience {
  /** Who could use the server before or can now. It is missing if that is everyone. */
  limitedTo?: { users: string[]; groups: string[] }[];
  /** Who may decide the approval that the event is about. */
  approvers?: McpApprovers[];
  /** True if the call or approval is on a personal server, which may have the name of a limited one. */
  isPersonal?: boolean;
}
