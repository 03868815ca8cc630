import type { McpCaller } from '../common/caller';
import type { JsonObject } from '../common/json/json';

/** Reads the value of a configuration key, from a vault for example. */
export abstract class SecretResolver {
  /**
   * The key is already known to lie in this tenant's key space. For a connector's key, which belongs
   * to no tenant, `tenantId` is empty. Undefined means not set.
   */
  abstract resolve(key: string, tenantId: string): string | undefined | Promise<string | undefined>;

  /** The environment variable that sets a key, if one does. Messages then name it. */
  variableFor?(key: string): string;
}

/**
 * Keeps the keys that customers enter. The module makes up each `key`, writes it once and never
 * uses it again after removing it. A key has only letters, digits and `:_.@-`.
 */
export abstract class SecretStore {
  /** Undefined if the store has no such key. */
  abstract resolve(key: string, tenantId: string): string | undefined | Promise<string | undefined>;

  /** Once this has returned, the value must survive a crash and be readable on every replica. */
  abstract save(key: string, value: string, tenantId: string): unknown;

  /** Must succeed for a key that is not there. */
  abstract remove(key: string, tenantId: string): unknown;
}

/** Run the call at once, hold it for approval, or refuse it. */
export type ApprovalEffect = 'allow' | 'ask' | 'deny';

/** What an `ApprovalPolicy` answers. A denied caller is told the `reason`, and so is whoever is asked to approve. */
export type ApprovalAnswer =
  ApprovalEffect | { effect: ApprovalEffect; reason?: string } | undefined;

/** The call that an `ApprovalPolicy` is asked about. */
export interface ApprovalQuestion {
  caller: McpCaller;
  tool: { name: string; server: string | null; originalName: string; requiresApproval: boolean };
  arguments: JsonObject;
  /** The keys of the caller's `_meta` that the server would get, if any. */
  _meta?: JsonObject;
}

/** Lets the host's own code allow, hold or refuse each call. */
export abstract class ApprovalPolicy {
  /** Undefined leaves it to the rules, a throw means `ask`, and a deny rule wins over any answer. */
  abstract decide(question: ApprovalQuestion): ApprovalAnswer | Promise<ApprovalAnswer>;
}
