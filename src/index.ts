// The module and its options
export { McpModule } from './mcp.module';
export type { McpOptions } from './options/mcp-options';
export type { McpAsyncOptions } from './options/options.module';
export { ApprovalPolicy, SecretResolver } from './options/extension-points';
export type { ApprovalEffect, ApprovalQuestion } from './options/extension-points';
export { ConfigSecretResolver } from './secrets/config-secret-resolver';

// What every service shares
export type { McpCaller, McpRole } from './common/caller';
export type { Duration } from './common/duration';
export { McpCatalogError } from './common/errors';
export type { FieldProblem, McpErrorCode, McpErrorDetails } from './common/errors';
export { stringifyExactJson } from './common/exact-json';
export { McpExactNumber } from './common/exact-number';
export type { JsonObject } from './common/json';
export type { McpPage } from './database/history';

// Servers
export { McpServersService } from './servers/mcp-servers.service';
export type { McpSecretStatus, McpWriteOptions } from './servers/mcp-servers.service';
export { McpServerRepository } from './servers/mcp-server.repository';
export type {
  McpServer,
  McpServerDefinition,
  McpServerInput,
  McpServerStatus,
} from './servers/server-definition';
export type { McpServerState } from './common/mcp-types';
export { McpDiscoveryService } from './discovery/mcp-discovery.service';
export type { McpRefreshResult, McpTestResult } from './discovery/mcp-discovery.service';

// OAuth
export { McpOAuthService } from './oauth/mcp-oauth.service';
export type { McpOAuthStatus } from './oauth/mcp-oauth.service';
export type { DisconnectOptions } from './oauth/disconnect.dto';
export type { McpOAuthAccess, McpOAuthOutcome } from './oauth/sign-in-finisher';
export type { McpOAuthStart } from './oauth/sign-in-starter';

// Config files
export { McpConfigFilesService } from './config-files/mcp-config-files.service';
export type { McpConfigFile, McpExportedServer } from './config-files/export-format';
export type { ImportOptions } from './config-files/import-options.dto';
export type {
  McpImportChange,
  McpImportEntry,
  McpImportOutcome,
  McpImportReport,
  McpImportedSecret,
} from './config-files/import-report';

// Tools and calls
export { McpToolsService } from './calls/mcp-tools.service';
export type { McpSearchOptions } from './calls/mcp-tools.service';
export type { McpCallAnswer, McpCallOptions } from './calls/call';
export type { McpToolInfo } from './catalog/catalog-tool';
export type {
  McpElicitation,
  McpElicitationAnswer,
  McpLogMessage,
  McpProgress,
  McpRequestHooks,
  McpToolResult,
} from './common/mcp-types';
export { McpTool } from './catalog/mcp-tool.decorator';
export type { CodeTool, CodeToolContext, CodeToolDefinition } from './options/code-tool';

// Approvals, rules and pinned tools
export { McpApprovalsService } from './approvals/mcp-approvals.service';
export type { McpApproval, McpApprovalList, McpDecidedApproval } from './approvals/approval';
export type { ApprovalsQuery, DecisionDto } from './approvals/approval.dto';
export { McpApprovalRulesService } from './approvals/mcp-approval-rules.service';
export type { McpApprovalRule, McpRuleCondition, McpRuleValue } from './approvals/rule';
export type { RememberDto, RuleDto } from './approvals/rule.dto';
export { McpPinsService } from './discovery/mcp-pins.service';
export type { AcceptToolsDto, McpHeldTool } from './discovery/pins.dto';
export type { McpToolDifference } from './catalog/tool-diff';

// Resources and prompts
export { McpResourcesService } from './resources/mcp-resources.service';
export type {
  McpCompletion,
  McpCompletionRequest,
  McpContext,
  McpContextResource,
  McpList,
  McpPrompt,
  McpPromptResult,
  McpResource,
  McpResourceContents,
  McpResourceTemplate,
} from './resources/resource';

// Toolsets
export { McpToolsetsService } from './toolsets/mcp-toolsets.service';
export type {
  McpResolvedToolset,
  McpToolset,
  McpToolsetDefinition,
  McpToolsetOption,
  McpToolsetRef,
} from './toolsets/toolset';

// Records
export { McpCallsService } from './calls/mcp-calls.service';
export type { McpCallRecord } from './calls/call';
export type { CallQuery } from './calls/call-query.dto';
export type { McpCallOutcome } from './common/mcp-types';
export { McpUsageService } from './calls/mcp-usage.service';
export type { McpServerUsage, McpUsage, McpUsageCounts, McpUsageFigures } from './calls/usage';
export type { UsageQuery } from './calls/usage-query.dto';
export { McpAuditService } from './audit/mcp-audit.service';
export type { AuditQuery } from './audit/audit-query.dto';
export type { McpAuditEntry } from './audit/audit.repository';

// Events and operations
export { McpEventsService } from './events/mcp-events.service';
export type { McpSubscribeOptions } from './events/mcp-events.service';
export type { McpEvent, McpEventType } from './events/public-events';
export type { McpWatcher } from './events/tenant-watchers';
export { McpTenantsService } from './operations/mcp-tenants.service';
export { McpHealthIndicator } from './operations/mcp.health';
export type { McpHealth } from './operations/mcp.health';

// HTTP
export { TenantGuard } from './tenancy/tenant.guard';
export { ConfigurationPrefixPipe, HeaderRulesPipe } from './api/definition.pipes';
export type { McpProblem } from './api/http/problem';
export { McpProblemFilter } from './api/http/problem.filter';
export type { McpAnthropicTool, McpOpenAiTool } from './toolsets/tool-formats';
