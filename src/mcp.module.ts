import {
  type DynamicModule,
  type InjectionToken,
  Module,
  type Provider,
  type Type,
} from '@nestjs/common';
import { ConfigModule } from '@nestjs/config';
import { DiscoveryModule, RouterModule } from '@nestjs/core';
import { ROUTES } from '@nestjs/core/router/router-module';
import { TypeOrmModule } from '@nestjs/typeorm';
import { apiControllers, apiProviders } from './api/api.providers';
import { approvalProviders } from './approvals/approvals.providers';
import { McpApprovalRulesService } from './calls/rules/mcp-approval-rules.service';
import { McpApprovalsService } from './calls/approvals/mcp-approvals.service';
import { AuditRepository } from './core/audit/audit.repository';
import { McpAuditService } from './core/audit/mcp-audit.service';
import { callProviders } from './calls/calls.providers';
import { McpCallsService } from './calls/log/mcp-calls.service';
import { McpToolsService } from './calls/tools/mcp-tools.service';
import { McpUsageService } from './calls/log/usage/mcp-usage.service';
import { catalogProviders } from './catalog/catalog.providers';
import { EventBus } from './core/events/event-bus';
import { McpConfigFilesService } from './registry/config-files/mcp-config-files.service';
import { connectionProviders } from './connections/connections.providers';
import { ConsoleFiles } from './interfaces/console/console-files';
import { ConsoleController } from './interfaces/console/console.controller';
import { DATA_SOURCE, openDataSource } from './core/database/data-source';
import { databaseProviders } from './database/database.providers';
import { discoveryProviders } from './discovery/discovery.providers';
import { McpDiscoveryService } from './remote/discovery/mcp-discovery.service';
import { McpPinsService } from './remote/pinning/mcp-pins.service';
import { eventProviders } from './events/events.providers';
import { McpEventsService } from './core/events/mcp-events.service';
import { GatewayController } from './interfaces/gateway/gateway.controller';
import { gatewayProviders } from './gateway/gateway.providers';
import { McpOAuthService } from './registry/credentials/oauth/mcp-oauth.service';
import { oauthProviders } from './oauth/oauth.providers';
import { McpTenantsService } from './interfaces/operations/mcp-tenants.service';
import { McpHealthIndicator } from './interfaces/operations/mcp.health';
import { operationProviders } from './operations/operations.providers';
import { ApprovalPolicy, SecretResolver } from './core/options/extension-points';
import type { McpOptions } from './core/options/mcp-options';
import { type McpAsyncOptions, OptionsModule } from './core/options/options.module';
import { Settings } from './core/options/settings';
import { outboundProviders } from './outbound/outbound.providers';
import { McpResourcesService } from './calls/resources/mcp-resources.service';
import { resourceProviders } from './resources/resources.providers';
import { ConfigSecretResolver } from './registry/credentials/configuration/config-secret-resolver';
import { Secrets } from './registry/credentials/configuration/secrets';
import { McpServerRepository } from './registry/servers/mcp-server.repository';
import { McpServersService } from './remote/server-status/mcp-servers.service';
import { ServerRules } from './registry/servers/rules/server-rules';
import { Server } from './registry/servers/server.entity';
import { serverProviders } from './servers/servers.providers';
import { HostGuards } from './core/tenancy/host.guards';
import { RoutePrefix } from './core/tenancy/route-prefix';
import { McpToolsetsService } from './calls/toolsets/mcp-toolsets.service';
import { toolsetProviders } from './toolsets/toolsets.providers';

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
];

/** In the order of the folders: each needs only those before it. */
const PROVIDERS: Provider[] = [
  EventBus,
  ...databaseProviders,
  HostGuards,
  RoutePrefix,
  ...outboundProviders,
  ConfigSecretResolver,
  Secrets,
  AuditRepository,
  McpAuditService,
  ...serverProviders,
  ...oauthProviders,
  ...connectionProviders,
  ...catalogProviders,
  ...discoveryProviders,
  ...approvalProviders,
  ...callProviders,
  McpConfigFilesService,
  ...eventProviders,
  ...operationProviders,
  ...resourceProviders,
  ...toolsetProviders,
];

/** Import it once, in the root module. Its services can then be injected anywhere. */
@Module({})
export class McpModule {
  static forRoot(options: McpOptions = {}): DynamicModule {
    return this.forRootAsync({ ...options, useFactory: () => ({}) });
  }

  static forRootAsync(options: McpAsyncOptions): DynamicModule {
    const settings = OptionsModule.register(options);
    const http = options.http !== false;
    return {
      module: McpModule,
      global: true,
      imports: [
        settings,
        dataSourceModule(settings),
        routerModule(settings),
        ConfigModule,
        DiscoveryModule,
        ...(options.imports ?? []),
      ],
      // Express tries routes in order, so the busiest come first.
      controllers: http ? [GatewayController, ...apiControllers, ConsoleController] : [],
      providers: [
        ...PROVIDERS,
        ...(http ? [...apiProviders, ...gatewayProviders, ConsoleFiles] : []),
        ...extensionProviders(options),
      ],
      // The last three are for hosts that use the repository, the guard or the pipes themselves.
      exports: [...PUBLIC_SERVICES, McpServerRepository, ServerRules, settings],
    };
  }
}

function dataSourceModule(settings: DynamicModule): DynamicModule {
  return TypeOrmModule.forRootAsync({
    name: DATA_SOURCE,
    imports: [settings],
    inject: [Settings],
    useFactory: (resolved: Settings) => ({ name: DATA_SOURCE, retryAttempts: 0, extra: resolved }),
    dataSourceFactory: (options) => openDataSource(options?.extra as Settings, [Server]),
  });
}

/** What `RouterModule.register()` makes, but with a prefix that may come from configuration. */
function routerModule(settings: DynamicModule): DynamicModule {
  const useFactory = ({ routePrefix }: Settings) => [{ path: routePrefix, module: McpModule }];
  return {
    module: RouterModule,
    imports: [settings],
    providers: [{ provide: ROUTES, inject: [Settings], useFactory }],
  };
}

/** A class is made by Nest, so that it can inject; an object is used as it is. */
function extensionProviders({ secretResolver, approvalPolicy }: McpOptions): Provider[] {
  const asClass = (provide: InjectionToken, useClass: unknown) =>
    typeof useClass === 'function' ? { provide, useClass: useClass as Type } : undefined;
  return [
    asClass(SecretResolver, secretResolver) ?? {
      provide: SecretResolver,
      inject: [Settings, ConfigSecretResolver],
      useFactory: (settings: Settings, fallback: SecretResolver) =>
        settings.secretResolver ?? fallback,
    },
    asClass(ApprovalPolicy, approvalPolicy) ?? {
      provide: ApprovalPolicy,
      inject: [Settings],
      useFactory: (settings: Settings) => settings.approvalPolicy ?? null,
    },
  ];
}
