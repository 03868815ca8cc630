// What goes over the wire without being a handler's return type.
import type * as Mcp from '../../src';

export type Problem = Mcp.McpProblem;

export type CompletedCall = Extract<Mcp.McpCallAnswer, { status: 'completed' }>;

export type HeldCall = Extract<Mcp.McpCallAnswer, { status: 'approval_required' }>;

export type CallStream = (
  | { event: 'progress'; data: Mcp.McpProgress }
  | { event: 'log'; data: Mcp.McpLogMessage }
  | { event: 'approval'; data: Mcp.McpApproval }
  | { event: 'elicitation'; data: { id: string; question: Mcp.McpElicitation } }
  | { event: 'result'; data: Mcp.McpCallAnswer }
  | { event: 'error'; data: Mcp.McpProblem }
)[];

export type TenantStream = (
  { event: 'ready'; data: { type: 'ready' } } | { event: Mcp.McpEventType; data: Mcp.McpEvent }
)[];

export type ServerInput = Mcp.McpServerInput;

export type Health = Mcp.McpHealth;
