// The module and its options
export { McpModule } from './mcp.module';
export type { McpOptions, VaultOptions } from './core/options/mcp-options';
export { MCP_OPTIONS } from './core/options/overrides';
export { isPublicMcpRoute } from './core/http/route';
export type { McpAsyncOptions } from './core/options/options.module';
export { ApprovalPolicy, SecretResolver, SecretStore } from './core/options/extension-points';
export type { McpApprovalUrl } from './core/options/approval-url';
export type { McpApprovers } from './core/tenancy/approvers';
export type {
  ApprovalAnswer,
  ApprovalEffect,
  ApprovalQuestion,
} from './core/options/extension-points';
export { ConfigSecretResolver } from './registry/credentials/configuration/config-secret-resolver';

// What every service shares
export type { McpCancelSignal } from './core/common/cancellation';
export type { McpCaller, McpRole } from './core/common/caller';
export type { Duration } from './core/common/duration';
export { McpCatalogError } from './core/common/errors';
export type { FieldProblem, McpErrorCode, McpErrorDetails } from './core/common/errors';
export { stringifyExactJson } from './core/common/json/exact-json';
export { McpExactNumber } from './core/common/json/exact-number';
export type { JsonObject } from './core/common/json/json';
export type { McpPage } from './core/database/history';

// Servers
export { McpServersService } from './remote/management/mcp-servers.service';
export type { McpSecretStatus } from './registry/servers/server-definition';
export type { McpWriteOptions } from './core/common/preconditions';
export { McpServerRepository } from './registry/servers/mcp-server.repository';
export type {
  McpEnteredKeys,
  McpServer,
  McpServerAccess,
  McpServerDefinition,
  McpServerInput,
  McpServerStatus,
} from './registry/servers/server-definition';
export type { McpServerState } from './core/common/mcp-types';
export { McpDiscoveryService } from './remote/discovery/mcp-discovery.service';
export type { McpRefreshResult } from './remote/discovery/server-refresher';
export type { McpTestResult } from './remote/discovery/server-tester';

// Connectors, personal servers and entered keys
export { McpConnectorsService } from './remote/management/mcp-connectors.service';
export type { McpConnector, McpConnectorInput } from './remote/management/mcp-connectors.service';
export type { McpConnectorDefinition, McpIdentityHeaders } from './registry/connectors/connector';
export { McpMyServersService } from './remote/management/mcp-my-servers.service';
export { McpPersonalServersService } from './remote/management/mcp-personal-servers.service';
export { McpCredentialsService } from './registry/credentials/entered/mcp-credentials.service';
export type { McpUserKeysStatus } from './registry/credentials/entered/user-keys.dto';

// OAuth
export { McpOAuthService } from './registry/credentials/oauth/mcp-oauth.service';
export type {
  McpOAuthStartOptions,
  McpOAuthStatus,
  McpOAuthTarget,
} from './registry/credentials/oauth/mcp-oauth.service';
export type { DisconnectOptions } from './registry/credentials/oauth/disconnect.dto';
export type {
  McpOAuthAccess,
  McpOAuthOutcome,
} from './registry/credentials/oauth/sign-in/sign-in-finisher';
export type { McpOAuthStart } from './registry/credentials/oauth/sign-in/sign-in-starter';

// Config files
export { McpConfigFilesService } from './registry/config-files/mcp-config-files.service';
export type { McpConfigFile, McpExportedServer } from './registry/config-files/export-format';
export type { ImportOptions } from './registry/config-files/import-options.dto';
export type {
  McpImportChange,
  McpImportEntry,
  McpImportOutcome,
  McpImportReport,
  McpImportedSecret,
} from './registry/config-files/import-report';

// Tools and calls
export { McpToolsService } from './calls/tools/mcp-tools.service';
export type {
  McpInstructionsOptions,
  McpListOptions,
  McpModelOptions,
  McpSearchOptions,
} from './calls/tools/mcp-tools.service';
export type { McpInstructions } from './calls/restrictions/instructions';
export type { McpCallAnswer, McpCallOptions, McpRequestOptions } from './calls/call-path/call';
export type { McpToolInfo } from './remote/catalog/catalog-tool';
export type {
  McpElicitation,
  McpElicitationAnswer,
  McpLogMessage,
  McpProgress,
  McpRequestHooks,
  McpToolResult,
} from './core/common/mcp-types';
export { McpTool } from './remote/catalog/mcp-tool.decorator';
export type { CodeTool, CodeToolContext, CodeToolDefinition } from './core/options/code-tool';

// Approvals, rules and pinned tools
export { McpApprovalsService } from './calls/approvals/mcp-approvals.service';
export type { McpApproval, McpApprovalList, McpDecidedApproval } from './calls/approvals/approval';
export type { McpChatAnswer } from './calls/approvals/chat-approvals';
export type { ApprovalsQuery, DecisionDto } from './calls/approvals/approval.dto';
export { McpApprovalRulesService } from './calls/rules/mcp-approval-rules.service';
export type {
  McpApprovalRule,
  McpRuleCheck,
  McpRuleCondition,
  McpRuleValue,
} from './calls/rules/rule';
export type { RememberDto, RuleDto } from './calls/rules/rule.dto';
export { McpPinsService } from './remote/pinning/mcp-pins.service';
export type { AcceptToolsDto, McpHeldTool } from './remote/pinning/pins.dto';
export type { McpToolDifference } from './remote/catalog/tool-diff';

// Resources and prompts
export { McpResourcesService } from './calls/resources/mcp-resources.service';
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
} from './remote/resources/resource';

// Toolsets
export { McpToolsetsService } from './calls/toolsets/mcp-toolsets.service';
export type {
  McpResolvedToolset,
  McpToolset,
  McpToolsetDefinition,
  McpToolsetOption,
  McpToolsetRef,
} from './calls/restrictions/toolset';

// Interceptors and quotas
export { McpCallDenied } from './core/options/interceptor';
export type { McpCall, McpCallContext, McpInterceptor } from './core/options/interceptor';
export type { McpQuota } from './core/options/quota';
export { McpQuotasService } from './calls/quotas/mcp-quotas.service';
export type { McpQuotaUse } from './calls/quotas/mcp-quotas.service';

// Records
export { McpCallsService } from './calls/log/mcp-calls.service';
export type { McpCallDetails, McpCallRecord } from './calls/log/call-record';
export type { CallQuery } from './calls/log/call-query.dto';
export type { McpCallKind, McpCallOutcome } from './core/common/mcp-types';
export { McpUsageService } from './calls/log/usage/mcp-usage.service';
export type {
  McpServerUsage,
  McpToolUsage,
  McpUsage,
  McpUsageCounts,
  McpUsageFigures,
} from './calls/log/usage/usage';
export type { UsageQuery } from './calls/log/usage/usage-query.dto';
export { McpAuditService } from './core/audit/mcp-audit.service';
export type { AuditQuery } from './core/audit/audit-query.dto';
export type { McpAuditEntry } from './core/audit/audit.repository';

// The feed and webhooks
export { McpFeedService } from './interfaces/feed/mcp-feed.service';
export type { FeedQuery } from './interfaces/feed/feed-query.dto';
export type {
  McpApprovalFeedItem,
  McpAuditFeedItem,
  McpCallFeedItem,
  McpFeedApproval,
  McpFeedItem,
  McpFeedPage,
} from './interfaces/feed/feed-item';
export { McpWebhooksService } from './interfaces/webhooks/mcp-webhooks.service';
export type {
  McpSavedWebhook,
  McpWebhook,
  McpWebhookDefinition,
  McpWebhookStatus,
  McpWebhookTest,
} from './interfaces/webhooks/webhook';

// Events and operations
export { McpEventsService } from './core/events/mcp-events.service';
export type { McpSubscribeOptions } from './core/events/mcp-events.service';
export type { McpEvent, McpEventType } from './core/events/public-events';
export type { McpWatcher } from './core/events/tenant-watchers';
export { McpTenantsService } from './interfaces/operations/mcp-tenants.service';
export { McpHealthIndicator } from './interfaces/operations/mcp.health';
export type { McpHealth } from './interfaces/operations/mcp.health';

// HTTP
export { Caller, RequiredRole, TenantGuard } from './core/tenancy/tenant.guard';
export {
  ConfigurationPrefixPipe,
  HeaderRulesPipe,
} from './registry/servers/pipes/definition.pipes';
export type { McpProblem } from './core/http/problem';
export { McpProblemFilter } from './core/http/problem.filter';
export type { McpAnthropicTool, McpGeminiTool, McpOpenAiTool } from './calls/tools/tool-formats';
