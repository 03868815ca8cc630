import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ApprovalsModule } from '../../calls/approvals/approvals.module';
import { CallPathModule } from '../../calls/call-path/call-path.module';
import { LimitsModule } from '../../calls/limits/limits.module';
import { ResourcesModule } from '../../calls/resources/resources.module';
import { RestrictionsModule } from '../../calls/restrictions/restrictions.module';
import { ToolsModule } from '../../calls/tools/tools.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { ServerResourcesModule } from '../../remote/resources/server-resources.module';
import { ServedCatalogs } from './catalog/served-catalogs';
import { GatewayController } from './gateway.controller';
import { ProtectedResource } from './http/protected-resource';
import { PublicAddress } from './http/public-address';
import { GatewayMethods } from './methods/gateway-methods';
import { ResourceMethods } from './methods/resource-methods';
import { ToolMethods } from './methods/tool-methods';
import { ApprovalQuestions } from './relay/approval-questions';
import { ApprovedCalls } from './relay/approved-calls';
import { InputRounds } from './relay/input-rounds';
import { RequestRelay } from './relay/request-relay';
import { Cancellations } from './sessions/cancellations';
import { StoredGatewaySession } from './sessions/gateway-session.entity';
import { GatewaySessionRepository } from './sessions/gateway-session.repository';
import { GatewaySessions } from './sessions/gateway-sessions';
import { SessionHandler } from './sessions/session-handler';
import { ListChangeRelay } from './streams/list-change-relay';
import { NotificationStreams } from './streams/notification-streams';

/** One MCP endpoint for all that a caller may use. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredGatewaySession], DATA_SOURCE),
    PeriodicTasksModule,
    DatabaseModule,
    HttpModule,
    EventsModule,
    CatalogModule,
    ServerResourcesModule,
    LimitsModule,
    RestrictionsModule,
    ApprovalsModule,
    CallPathModule,
    ToolsModule,
    ResourcesModule,
  ],
  controllers: [GatewayController],
  providers: [
    ApprovalQuestions,
    ApprovedCalls,
    Cancellations,
    InputRounds,
    ListChangeRelay,
    GatewayMethods,
    ServedCatalogs,
    ProtectedResource,
    PublicAddress,
    RequestRelay,
    ResourceMethods,
    GatewaySessionRepository,
    GatewaySessions,
    SessionHandler,
    NotificationStreams,
    ToolMethods,
  ],
})
export class GatewayModule {}
