import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, it } from 'vitest';
import manifest from '../package.json';

/** Types too, which are gone by the time that a module can be imported. */
function exportsOf(path: string): string[] {
  const program = ts.createProgram([path], { noResolve: true, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(path)!)!;
  return checker
    .getExportsOfModule(module)
    .map(({ name }) => name)
    .toSorted();
}

const ENTRIES = Object.entries(manifest.exports).flatMap(([entry, target]) =>
  typeof target === 'string'
    ? []
    : [{ entry, source: target.default.replace(/dist(.*)js/, 'src$1ts') }],
);

it('exports exactly these names', () => {
  const names = ENTRIES.map(({ entry, source }) => [entry, exportsOf(source)]);
  expect(Object.fromEntries(names)).toMatchInlineSnapshot(`
    {
      ".": [
        "AcceptToolsDto",
        "ApprovalEffect",
        "ApprovalPolicy",
        "ApprovalQuestion",
        "ApprovalsQuery",
        "AuditQuery",
        "CallQuery",
        "CodeTool",
        "CodeToolContext",
        "CodeToolDefinition",
        "ConfigSecretResolver",
        "ConfigurationPrefixPipe",
        "DecisionDto",
        "DisconnectOptions",
        "Duration",
        "FieldProblem",
        "HeaderRulesPipe",
        "ImportOptions",
        "JsonObject",
        "McpAnthropicTool",
        "McpApproval",
        "McpApprovalRule",
        "McpApprovalRulesService",
        "McpApprovalsService",
        "McpAsyncOptions",
        "McpAuditEntry",
        "McpAuditService",
        "McpCallAnswer",
        "McpCallOptions",
        "McpCallOutcome",
        "McpCallRecord",
        "McpCaller",
        "McpCallsService",
        "McpCatalogError",
        "McpCompletion",
        "McpCompletionRequest",
        "McpConfigFile",
        "McpConfigFilesService",
        "McpContext",
        "McpContextResource",
        "McpDecidedApproval",
        "McpDiscoveryService",
        "McpElicitation",
        "McpElicitationAnswer",
        "McpErrorCode",
        "McpErrorDetails",
        "McpEvent",
        "McpEventType",
        "McpEventsService",
        "McpExactNumber",
        "McpExportedServer",
        "McpHealth",
        "McpHealthIndicator",
        "McpHeldTool",
        "McpImportEntry",
        "McpImportOutcome",
        "McpImportReport",
        "McpImportedSecret",
        "McpLogMessage",
        "McpModule",
        "McpOAuthAccess",
        "McpOAuthOutcome",
        "McpOAuthService",
        "McpOAuthStart",
        "McpOAuthStatus",
        "McpOpenAiTool",
        "McpOptions",
        "McpPage",
        "McpPinsService",
        "McpProblem",
        "McpProblemFilter",
        "McpProgress",
        "McpPrompt",
        "McpPromptResult",
        "McpRefreshResult",
        "McpRequestHooks",
        "McpResolvedToolset",
        "McpResource",
        "McpResourceContents",
        "McpResourceTemplate",
        "McpResourcesService",
        "McpRole",
        "McpRuleCondition",
        "McpRuleValue",
        "McpSearchOptions",
        "McpSecretStatus",
        "McpServer",
        "McpServerDefinition",
        "McpServerInput",
        "McpServerRepository",
        "McpServerState",
        "McpServerStatus",
        "McpServerUsage",
        "McpServersService",
        "McpSubscribeOptions",
        "McpTenantsService",
        "McpTestResult",
        "McpTool",
        "McpToolDifference",
        "McpToolInfo",
        "McpToolResult",
        "McpToolsService",
        "McpToolset",
        "McpToolsetDefinition",
        "McpToolsetOption",
        "McpToolsetRef",
        "McpToolsetsService",
        "McpUsage",
        "McpUsageCounts",
        "McpUsageFigures",
        "McpUsageService",
        "McpWatcher",
        "McpWriteOptions",
        "RememberDto",
        "RuleDto",
        "SecretResolver",
        "TenantGuard",
        "UsageQuery",
        "stringifyExactJson",
      ],
      "./ai": [
        "McpAgentOptions",
        "mcpTools",
      ],
      "./langchain": [
        "McpAgentOptions",
        "McpApprovalInterrupt",
        "mcpTools",
      ],
      "./testing": [
        "FaultScope",
        "JsonRpcMessage",
        "RecordedCall",
        "RecordedRequest",
        "Script",
        "ScriptedContext",
        "ScriptedExchange",
        "ScriptedHandler",
        "ScriptedInterceptor",
        "ScriptedMcpServer",
        "ScriptedPrompt",
        "ScriptedResource",
        "ScriptedResourceTemplate",
        "ScriptedTool",
        "callerHeaders",
        "createTestApp",
        "testCaller",
        "testOptions",
      ],
    }
  `);
});

it.each(ENTRIES)('names each export of $entry, with no wildcard', ({ source }) => {
  expect(readFileSync(source, 'utf8')).not.toMatch(/export (type )?\*/);
});
