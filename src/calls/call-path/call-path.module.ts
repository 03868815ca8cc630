import { Module } from '@nestjs/common';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { ConnectionsModule } from '../../remote/connections/connections.module';
import { DiscoveryModule } from '../../remote/discovery/discovery.module';
import { ServerResourcesModule } from '../../remote/resources/server-resources.module';
import { ApprovalsModule } from '../approvals/approvals.module';
import { LimitsModule } from '../limits/limits.module';
import { CallLogModule } from '../log/call-log.module';
import { QuotasModule } from '../quotas/quotas.module';
import { RestrictionsModule } from '../restrictions/restrictions.module';
import { RulesModule } from '../rules/rules.module';
import { ArgumentChecks } from './argument-checks';
import { CallFinder } from './call-finder';
import { CallPath } from './call-path';
import { CallPermissions } from './call-permissions';
import { CallRunner } from './call-runner';
import { CallSender } from './call-sender';
import { Elicitations } from './elicitations';
import { Interceptors } from './interceptors';
import { RefusedCalls } from './refused-calls';

/** The stages that every call passes. `call-path.ts` has them in order. */
@Module({
  imports: [
    MemoryModule,
    EventsModule,
    ConnectionsModule,
    CatalogModule,
    DiscoveryModule,
    ServerResourcesModule,
    CallLogModule,
    LimitsModule,
    QuotasModule,
    RulesModule,
    ApprovalsModule,
    RestrictionsModule,
  ],
  providers: [
    ArgumentChecks,
    CallFinder,
    CallPath,
    CallPermissions,
    CallRunner,
    CallSender,
    Elicitations,
    Interceptors,
    RefusedCalls,
  ],
  exports: [CallFinder, CallPath, CallPermissions, Elicitations, RefusedCalls],
})
export class CallPathModule {}
