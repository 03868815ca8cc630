import { Injectable, Logger } from '@nestjs/common';
import { messageOf } from '../common/errors';
import type { McpCallKind, McpCallOutcome, McpServerState } from '../common/mcp-types';

interface ServerEvent {
  /** Empty for a connector that is listed once for all tenants. */
  tenantId: string;
  serverId: string;
  server: string;
}

/** An event about what one credential owner, the tenant or a single user, sees on a server. */
interface ListingEvent extends ServerEvent {
  /** The user whose own account this concerns, or `""` for the whole tenant. */
  owner: string;
}

export interface ApprovalEvent {
  tenantId: string;
  approvalId: string;
  userId: string;
  tool: string;
}

/** Every event, by name. A folder adds those that only it uses by declaration merging. */
export interface EventMap {
  /** Saved or deleted. `connectionId` is null once the server is deleted or disabled. */
  'server.changed': ServerEvent & { connectionId: string | null };
  'tools.changed': ListingEvent;
  'state.changed': ListingEvent & { state: McpServerState; previous: McpServerState };
  /** An OAuth sign-in was completed or removed, or a user entered or removed their own keys. */
  'grant.changed': ListingEvent & { connected: boolean };
  'approval.requested': ApprovalEvent;
  'approval.decided': ApprovalEvent & { approved: boolean };
  /** An approval was withdrawn, or ended because it could no longer make a difference. */
  'approval.closed': ApprovalEvent;
  /** An approved call certainly did not run, so its approval is good again. */
  'approval.restored': ApprovalEvent;
  'rules.changed': { tenantId: string };
  'toolsets.changed': { tenantId: string };
  'tenant.removed': { tenantId: string };
  /** Emitted only on the replica that made the call. */
  'call.finished': {
    tenantId: string;
    userId: string;
    callId: string;
    kind: McpCallKind;
    tool: string;
    server: string | null;
    outcome: McpCallOutcome;
    durationMs: number;
  };
  /** This replica may have missed events, so nothing that it has cached can be trusted. */
  'cache.reset': Record<string, never>;
}

export type EventName = keyof EventMap;

/** `local` is true on the one replica where the event happened. */
export type Listener<Name extends EventName> = (event: EventMap[Name], local: boolean) => unknown;

/**
 * Delivers events within this process, so that a module can notify others without importing them.
 * `ChangeFeed` carries events to other replicas.
 */
@Injectable()
export class EventBus {
  private readonly logger = new Logger('McpEvents');
  private readonly listeners = new Map<EventName, Set<Listener<never>>>();

  /** Returns the function that unsubscribes. */
  on<Name extends EventName>(name: Name, listener: Listener<Name>): () => void {
    const listeners = this.listeners.get(name) ?? new Set();
    this.listeners.set(name, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /** A listener that fails is logged, and harms neither the emitter nor other listeners. */
  emit<Name extends EventName>(name: Name, event: EventMap[Name], local = true): void {
    const report = (error: unknown) =>
      this.logger.error(`A listener of ${name} failed: ${messageOf(error)}`);
    for (const listener of this.listeners.get(name) ?? []) {
      try {
        const result = (listener as Listener<Name>)(event, local);
        if (result instanceof Promise) result.catch(report);
      } catch (error) {
        report(error);
      }
    }
  }
}
