// The defaults are what held before: an operator decides, and a call has no context.
export const approvers = `
ALTER TABLE mcp.approval_rules ADD approvers jsonb;

ALTER TABLE mcp.approvals
  ADD approvers jsonb NOT NULL DEFAULT '["Operator"]',
  ADD decider jsonb,
  ADD context jsonb NOT NULL DEFAULT '{}',
  ADD is_personal boolean NOT NULL DEFAULT false,
  ADD ask_reason text,
  ADD paused_calls text[] NOT NULL DEFAULT '{}';
`;
