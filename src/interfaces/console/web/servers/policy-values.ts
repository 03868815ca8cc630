import type { McpServer } from '../../../../registry/servers/server-definition';
import { approversOf, approversValuesOf } from '../approvals/approvers';
import { splitList } from '../ui/format';
import { accessOf, accessValuesOf } from './access';

type PolicyValues = ReturnType<typeof policyValuesOf>;

/** The fields that a tenant sets on its own servers and on connectors alike. */
export function policyValuesOf(server?: McpServer) {
  return {
    access: accessValuesOf(server?.access),
    requiresApproval: server?.requiresApproval ?? true,
    approvers: approversValuesOf(server?.approvers),
    capturePayloads: server?.capturePayloads ?? false,
    pinTools: server?.pinTools ?? false,
    allowedTools: server?.allowedTools?.join('\n') ?? '',
    blockedTools: server?.blockedTools.join('\n') ?? '',
  };
}

export function policyOf(values: PolicyValues, stored?: McpServer) {
  const allowed = splitList(values.allowedTools);
  // A stored empty list allows nothing, and must not turn into "all" because its field is blank.
  const isLimited = allowed.length > 0 || stored?.allowedTools?.length === 0;
  return {
    access: accessOf(values.access, stored?.access),
    requiresApproval: values.requiresApproval,
    approvers: approversOf(values.approvers, stored?.approvers),
    capturePayloads: values.capturePayloads,
    pinTools: values.pinTools,
    allowedTools: isLimited ? allowed : null,
    blockedTools: splitList(values.blockedTools),
  };
}
