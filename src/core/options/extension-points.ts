import type { McpCaller } from '../common/caller';
import type { JsonObject } from '../common/json/json';

/** Reads the value of a configuration key, from a vault for example. */
export abstract class SecretResolver {
  /** The key is already known to lie in this tenant's key space. Undefined means not set. */
  abstract resolve(key: string, tenantId: string): string | undefined | Promise<string | undefined>;
}

/** Run the call at once, hold it for approval, or refuse it. */
export type ApprovalEffect = 'allow' | 'ask' | 'deny';

/** The call that an `ApprovalPolicy` is asked about. */
export interface ApprovalQuestion {
  caller: McpCaller;
  tool: { name: string; server: string | null; originalName: string; requiresApproval: boolean };
  arguments: JsonObject;
}

/** Lets the host's own code allow, hold or refuse each call. */
export abstract class ApprovalPolicy {
  /** Undefined leaves it to the rules, a throw means `ask`, and a deny rule wins over any answer. */
  abstract decide(
    question: ApprovalQuestion,
  ): ApprovalEffect | undefined | Promise<ApprovalEffect | undefined>;
}
