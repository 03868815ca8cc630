import { Allow, IsBoolean, IsOptional } from 'class-validator';
import {
  IsChoice,
  IsInstant,
  IsText,
  IsTextList,
  Omittable,
  Satisfies,
} from '../../core/common/validation';
import type { ApprovalEffect } from '../../core/options/extension-points';
import { IsApprovers, type McpApprovers } from '../../core/tenancy/approvers';
import { ID_LIMITS, isId } from '../../core/tenancy/roles';
import { EFFECTS, type McpRuleCondition } from './rule';

const MAX_VERSIONS = 10_000;

/** The fields that narrow a rule. An admin's rule and a remembered decision both take them. */
class RuleLimitsDto {
  /** Tests of the arguments, all of which must hold. Default none. */
  @Allow()
  conditions?: McpRuleCondition[];

  /** A time in the future. Default never. */
  @IsOptional()
  @IsInstant()
  expiresAt?: string | null;
}

export class RuleDto extends RuleLimitsDto {
  static readonly readOnlyFields = [
    'id',
    'state',
    'outdatedBy',
    'uncoveredTools',
    'warnings',
    'createdBy',
    'createdAt',
  ];

  @IsChoice(EFFECTS)
  effect!: ApprovalEffect;

  /** A tool's name in the catalog, such as `github_create_issue`. Give this or `server`. */
  @IsOptional()
  @IsText(256)
  tool?: string | null;

  @IsOptional()
  @IsText(256)
  server?: string | null;

  /** Default every user. */
  @IsOptional()
  @Satisfies(isId, 'must be the id of a user', ID_LIMITS)
  userId?: string | null;

  /** Shown to a caller whom the rule denies. */
  @IsOptional()
  @IsText(2000)
  reason?: string | null;

  /** For an allow rule: the `version` of each tool as you saw it. Default those in the catalog. */
  @IsOptional()
  @IsTextList(MAX_VERSIONS, 64)
  versions?: string[] | null;

  /** For an ask rule: who may decide. Default `"Operator"`. */
  @IsOptional()
  @IsApprovers()
  approvers?: McpApprovers | null;
}

export class RememberDto extends RuleLimitsDto {
  /** Makes the rule for every user, not only the one who asked. Default false. */
  @Omittable()
  @IsBoolean()
  everyUser?: boolean;
}
