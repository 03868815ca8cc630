import { invalid } from '../../core/common/errors';
import { inspectDto } from '../../core/common/validation';
import { limitsOf } from '../rules/new-rule';
import type { NewRule } from '../rules/rule';
import { RememberDto } from '../rules/rule.dto';
import { Approval } from './approval.entity';

/**
 * The rule that `remember` asks for, as a function of the decided approval. It is bound to what
 * that approval showed, however the tool or its server has changed since.
 */
export function readRemember(input: true | RememberDto) {
  const { dto, problems } = inspectDto(RememberDto, input === true ? {} : input);
  if (problems.length > 0) {
    throw invalid(problems.map((problem) => ({ ...problem, field: `remember.${problem.field}` })));
  }
  const limits = limitsOf(dto, 'remember.');
  return (approval: Approval): NewRule => ({
    tool: approval.tool,
    server: null,
    userId: dto.everyUser ? null : approval.userId,
    ...limits,
    reason: approval.reason,
    approvers: null,
    ...(approval.status === 'rejected'
      ? { effect: 'deny', versions: null, destination: null }
      : { effect: 'allow', versions: [approval.toolVersion], destination: approval.destination }),
  });
}
