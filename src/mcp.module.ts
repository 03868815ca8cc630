import { type BeforeApplicationShutdown, type DynamicModule, Module } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { ROUTES } from '@nestjs/core/router/router-module';
import { ApprovalsModule, ApprovalsRoutesModule } from './calls/approvals/approvals.module';
import { LimitsModule } from './calls/limits/limits.module';
import { OpenCalls } from './calls/limits/open-calls';
import { CallLogModule, CallLogRoutesModule } from './calls/log/call-log.module';
import { QuotasModule, QuotasRoutesModule } from './calls/quotas/quotas.module';
import { ResourcesModule, ResourcesRoutesModule } from './calls/resources/resources.module';
import { RulesModule, RulesRoutesModule } from './calls/rules/rules.module';
import { ToolsModule, ToolsRoutesModule } from './calls/tools/tools.module';
import { ToolsetsModule, ToolsetsRoutesModule } from './calls/toolsets/toolsets.module';
import { AuditModule, AuditRoutesModule } from './core/audit/audit.module';
import { EventsModule, EventsRoutesModule } from './core/events/events.module';
import { HttpModule } from './core/http/http.module';
import type { McpOptions } from './core/options/mcp-options';
import { type McpAsyncOptions, OptionsModule } from './core/options/options.module';
import { Settings } from './core/options/settings';
import { ConsoleModule } from './interfaces/console/console.module';
import { FeedModule, FeedRoutesModule } from './interfaces/feed/feed.module';
import { GatewayModule } from './interfaces/gateway/gateway.module';
import { OperationsModule } from './interfaces/operations/operations.module';
import { WebhooksModule, WebhooksRoutesModule } from './interfaces/webhooks/webhooks.module';
import {
  ConfigFilesModule,
  ConfigFilesRoutesModule,
} from './registry/config-files/config-files.module';
import {
  CredentialsModule,
  CredentialsRoutesModule,
} from './registry/credentials/credentials.module';
import { UnfinishedWork } from './registry/credentials/oauth/grants/unfinished-work';
import { ServersModule } from './registry/servers/servers.module';
import { ConnectionsModule } from './remote/connections/connections.module';
import { VacantSessions } from './remote/connections/stored/vacant-sessions';
import { DiscoveryModule } from './remote/discovery/discovery.module';
import { ManagementModule, ManagementRoutesModule } from './remote/management/management.module';
import { PinningModule, PinningRoutesModule } from './remote/pinning/pinning.module';

/** The modules with services that a host injects. `index.ts` names which of their exports are public. */
const FEATURES = [
  EventsModule,
  AuditModule,
  ServersModule,
  CredentialsModule,
  ConfigFilesModule,
  DiscoveryModule,
  PinningModule,
  ManagementModule,
  CallLogModule,
  QuotasModule,
  RulesModule,
  ApprovalsModule,
  ToolsModule,
  ResourcesModule,
  ToolsetsModule,
  FeedModule,
  WebhooksModule,
  OperationsModule,
];

/** Express tries routes in order, so the busiest come first. */
const ROUTES_MODULES = [
  GatewayModule,
  ToolsRoutesModule,
  ApprovalsRoutesModule,
  ResourcesRoutesModule,
  ToolsetsRoutesModule,
  ManagementRoutesModule,
  CredentialsRoutesModule,
  ConfigFilesRoutesModule,
  PinningRoutesModule,
  RulesRoutesModule,
  CallLogRoutesModule,
  QuotasRoutesModule,
  AuditRoutesModule,
  FeedRoutesModule,
  WebhooksRoutesModule,
  EventsRoutesModule,
  ConsoleModule,
  HttpModule,
];

/** Import it once, in the root module. Its services can then be injected anywhere. */
@Module({})
export class McpModule implements BeforeApplicationShutdown {
  constructor(
    private readonly openCalls: OpenCalls,
    private readonly tokenWork: UnfinishedWork,
    private readonly sessions: VacantSessions,
  ) {}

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
      imports: [
        OptionsModule.register(options),
        ...routes,
        ...FEATURES,
        LimitsModule,
        ConnectionsModule,
      ],
      exports: FEATURES,
    };
  }

  /** Nest stops a global module after the host's own, so their shutdown hooks can still call tools. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.openCalls.drain();
    await this.sessions.handOver();
    await this.tokenWork.drain();
  }
}

/** What `RouterModule.register()` makes, but with a prefix that may come from configuration. */
function routerModule(): DynamicModule {
  const useFactory = ({ routePrefix }: Settings) =>
    ROUTES_MODULES.map((module) => ({ path: routePrefix, module }));
  return { module: RouterModule, providers: [{ provide: ROUTES, inject: [Settings], useFactory }] };
}
