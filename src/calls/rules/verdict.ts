import { McpCatalogError } from '../../core/common/errors';
import type { ApprovalEffect } from '../../core/options/extension-points';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { takesAllowRules } from './connector-lock';
import type { Ruling } from './matching/rule-book';
import type { Rule } from './rule';

/** The stricter of the policy and the rules holds. Where both are silent, the tool's default does. */
export function effectOn(
  tool: CatalogTool,
  ruling?: Ruling,
  policy?: ApprovalEffect,
): ApprovalEffect {
  const isSilent = !ruling || (ruling.effect === 'allow' && !takesAllowRules(tool));
  if (isSilent && !policy) return tool.requiresApproval ? 'ask' : 'allow';
  if (ruling?.effect === 'deny' || policy === 'deny') return 'deny';
  return ruling?.effect === 'ask' || policy === 'ask' ? 'ask' : 'allow';
}

export function ruleOf(ruling?: Ruling): Rule | undefined {
  return ruling && 'rule' in ruling ? ruling.rule : undefined;
}

export function deniedByRule(
  { id, reason }: Rule,
  what: 'call' | 'request' = 'call',
): McpCatalogError {
  const message = `The rule ${id} denies this ${what}.${reasonGiven(reason)}`;
  return new McpCatalogError('call_denied', message);
}

/** The end of a refusal's message. Empty if no reason was given. */
export function reasonGiven(reason?: string | null): string {
  return reason ? ` The reason given: ${reason}` : '';
}
