import { type DynamicModule, Module } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { ROUTES } from '@nestjs/core/router/router-module';
import { ApprovalsModule, ApprovalsRoutesModule } from './calls/approvals/approvals.module';
import { McpApprovalsService } from './calls/approvals/mcp-approvals.service';
import { CallLogModule, CallLogRoutesModule } from './calls/log/call-log.module';
import { McpCallsService } from './calls/log/mcp-calls.service';
import { McpUsageService } from './calls/log/usage/mcp-usage.service';
import { McpResourcesService } from './calls/resources/mcp-resources.service';
import { ResourcesModule, ResourcesRoutesModule } from './calls/resources/resources.module';
import { McpApprovalRulesService } from './calls/rules/mcp-approval-rules.service';
import { RulesModule, RulesRoutesModule } from './calls/rules/rules.module';
import { McpToolsService } from './calls/tools/mcp-tools.service';
import { ToolsModule, ToolsRoutesModule } from './calls/tools/tools.module';
import { McpToolsetsService } from './calls/toolsets/mcp-toolsets.service';
import { ToolsetsModule, ToolsetsRoutesModule } from './calls/toolsets/toolsets.module';
import { AuditModule, AuditRoutesModule } from './core/audit/audit.module';
import { McpAuditService } from './core/audit/mcp-audit.service';
import { EventsModule, EventsRoutesModule } from './core/events/events.module';
import { McpEventsService } from './core/events/mcp-events.service';
import { HttpModule } from './core/http/http.module';
import type { McpOptions } from './core/options/mcp-options';
import { type McpAsyncOptions, OptionsModule } from './core/options/options.module';
import { Settings } from './core/options/settings';
import { ConsoleModule } from './interfaces/console/console.module';
import { GatewayModule } from './interfaces/gateway/gateway.module';
import { McpTenantsService } from './interfaces/operations/mcp-tenants.service';
import { McpHealthIndicator } from './interfaces/operations/mcp.health';
import { OperationsModule } from './interfaces/operations/operations.module';
import {
  ConfigFilesModule,
  ConfigFilesRoutesModule,
} from './registry/config-files/config-files.module';
import { McpConfigFilesService } from './registry/config-files/mcp-config-files.service';
import { CredentialsModule, OAuthRoutesModule } from './registry/credentials/credentials.module';
import { McpOAuthService } from './registry/credentials/oauth/mcp-oauth.service';
import { McpServerRepository } from './registry/servers/mcp-server.repository';
import { ServerRules } from './registry/servers/rules/server-rules';
import { ServersModule } from './registry/servers/servers.module';
import { DiscoveryModule } from './remote/discovery/discovery.module';
import { McpDiscoveryService } from './remote/discovery/mcp-discovery.service';
import { McpPinsService } from './remote/pinning/mcp-pins.service';
import { PinningModule, PinningRoutesModule } from './remote/pinning/pinning.module';
import { McpServersService } from './remote/server-status/mcp-servers.service';
import {
  ServerStatusModule,
  ServerStatusRoutesModule,
} from './remote/server-status/server-status.module';

/** What a host can inject. The last two are for hosts that use the repository or the pipes themselves. */
const PUBLIC_SERVICES = [
  McpServersService,
  McpDiscoveryService,
  McpToolsService,
  McpApprovalsService,
  McpOAuthService,
  McpCallsService,
  McpAuditService,
  McpConfigFilesService,
  McpUsageService,
  McpEventsService,
  McpTenantsService,
  McpHealthIndicator,
  McpResourcesService,
  McpToolsetsService,
  McpApprovalRulesService,
  McpPinsService,
  McpServerRepository,
  ServerRules,
];

const FEATURES = [
  EventsModule,
  AuditModule,
  ServersModule,
  CredentialsModule,
  ConfigFilesModule,
  DiscoveryModule,
  PinningModule,
  ServerStatusModule,
  CallLogModule,
  RulesModule,
  ApprovalsModule,
  ToolsModule,
  ResourcesModule,
  ToolsetsModule,
  OperationsModule,
];

/** Express tries routes in order, so the busiest come first. */
const ROUTES_MODULES = [
  GatewayModule,
  ToolsRoutesModule,
  ApprovalsRoutesModule,
  ResourcesRoutesModule,
  ToolsetsRoutesModule,
  ServerStatusRoutesModule,
  OAuthRoutesModule,
  ConfigFilesRoutesModule,
  PinningRoutesModule,
  RulesRoutesModule,
  CallLogRoutesModule,
  AuditRoutesModule,
  EventsRoutesModule,
  ConsoleModule,
  HttpModule,
];

/**
 * Nest can pass on another module's exports only whole, which would make internal providers global.
 * So each public service leaves `FeaturesModule` under a token of its own.
 */
const ALIASES = PUBLIC_SERVICES.map((service) => ({ service, token: Symbol(service.name) }));

@Module({
  imports: FEATURES,
  providers: ALIASES.map(({ service, token }) => ({ provide: token, useExisting: service })),
  exports: ALIASES.map(({ token }) => token),
})
class FeaturesModule {}

/** Import it once, in the root module. Its services can then be injected anywhere. */
@Module({})
export class McpModule {
  /** Sets the module up with options that are known at import time. */
  static forRoot(options: McpOptions = {}): DynamicModule {
    return this.forRootAsync({ ...options, useFactory: () => ({}) });
  }

  /** Sets the module up with options from a factory, which can inject other providers. */
  static forRootAsync(options: McpAsyncOptions): DynamicModule {
    const routes = options.http === false ? [] : [...ROUTES_MODULES, routerModule()];
    return {
      module: McpModule,
      global: true,
      imports: [OptionsModule.register(options), ...routes, FeaturesModule],
      providers: ALIASES.map(({ service, token }) => ({ provide: service, useExisting: token })),
      exports: PUBLIC_SERVICES,
    };
  }
}

/** What `RouterModule.register()` makes, but with a prefix that may come from configuration. */
function routerModule(): DynamicModule {
  const useFactory = ({ routePrefix }: Settings) =>
    ROUTES_MODULES.map((module) => ({ path: routePrefix, module }));
  return { module: RouterModule, providers: [{ provide: ROUTES, inject: [Settings], useFactory }] };
}
