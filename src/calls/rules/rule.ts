import type { ApprovalEffect } from '../../core/options/extension-points';
import type { McpApprovers } from '../../core/tenancy/approvers';

/** From the weakest to the one that wins over all. */
export const EFFECTS = ['allow', 'ask', 'deny'] as const satisfies ApprovalEffect[];

export type McpRuleValue = string | number | boolean | null;

/** A test of one argument: `equals`, or `oneOf`, or one or both of `min` and `max`. */
export interface McpRuleCondition {
  /** The argument's name. `"a.b"` and `["a", "b"]` both name `b` within `a`. */
  path: string | string[];
  equals?: McpRuleValue;
  oneOf?: McpRuleValue[];
  /** Inclusive. */
  min?: number;
  /** Inclusive. */
  max?: number;
}

/** A rule's effect, and the calls that it applies to. */
export interface RuleTerms {
  effect: ApprovalEffect;
  /** A tool's name in the catalog. Null in a rule for a whole server. */
  tool: string | null;
  /** Null in a rule for one tool. */
  server: string | null;
  /** Null for every user. */
  userId: string | null;
  /** All of them must hold. */
  conditions: McpRuleCondition[];
  expiresAt: string | null;
  /** Shown to a caller whom the rule denies. */
  reason: string | null;
  /** The tool versions that an allow rule is bound to. Null in other rules, which go by name. */
  versions: string[] | null;
  /** Who may decide the calls that an ask rule holds. Null in other rules. */
  approvers: McpApprovers | null;
}

export interface NewRule extends RuleTerms {
  /** For an allow rule, a hash of its server and of how that is reached. Null for a code tool. */
  destination: string | null;
}

interface RuleOrigin {
  id: string;
  createdBy: string;
  createdAt: string;
}

export interface Rule extends NewRule, RuleOrigin {}

export interface McpRuleCheck {
  /** Why the rule may match no call, or not those that were meant, each as a sentence. */
  warnings: string[];
}

/** A rule that allows, asks about or denies calls of one tool, or of all of a server's tools. */
export interface McpApprovalRule extends RuleTerms, RuleOrigin, McpRuleCheck {
  /**
   * `outdated`: what it allowed has changed since, so it allows nothing. `dormant`: the catalog has
   * no such tool or server at present.
   */
  state: 'active' | 'outdated' | 'dormant' | 'expired';
  /**
   * What has changed, if it is `outdated`: the tool, or the way to its server, or its connector, which
   * now says who must approve each call.
   */
  outdatedBy: 'tool' | 'server' | 'connector' | null;
  /** For an allow rule: the tools that it names but, being new or changed, does not cover. */
  uncoveredTools: string[];
}

/** When the rule ends, in milliseconds since the epoch. */
export function endOf({ expiresAt }: RuleTerms): number {
  return expiresAt === null ? Infinity : Date.parse(expiresAt);
}
