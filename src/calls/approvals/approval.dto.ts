import { IsBoolean, IsOptional } from 'class-validator';
import { isObject } from '../../core/common/json/json';
import { IsChoice, IsText, Omittable, Satisfies } from '../../core/common/validation';
import { HistoryQuery } from '../../core/database/history';
import type { RememberDto } from '../rules/rule.dto';
import { APPROVAL_STATUSES, type McpApproval } from './approval';

export class ApprovalsQuery extends HistoryQuery {
  /** 1 to 1,000. Default 1,000. The list ends sooner if the approvals are large. */
  declare limit?: number;

  /** Default `pending`. */
  @Omittable()
  @IsChoice([...APPROVAL_STATUSES, 'all'])
  status?: McpApproval['status'] | 'all';
}

export class DecisionDto {
  @IsBoolean()
  approved!: boolean;

  /** Shown to the caller, and kept in the audit trail. */
  @IsOptional()
  @IsText(2000)
  reason?: string | null;

  /**
   * Also makes a rule, for this user and this tool with any arguments: an allow rule if approved,
   * else a deny rule. Needs the admin role. Default false.
   */
  @Omittable()
  @Satisfies(
    (value) => typeof value === 'boolean' || isObject(value),
    'must be true, false or an object of conditions, expiresAt and everyUser',
  )
  remember?: boolean | RememberDto;
}
