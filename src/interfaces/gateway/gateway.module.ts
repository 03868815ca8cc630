import { Module } from '@nestjs/common';
import { CallPathModule } from '../../calls/call-path/call-path.module';
import { LimitsModule } from '../../calls/limits/limits.module';
import { ResourcesModule } from '../../calls/resources/resources.module';
import { RestrictionsModule } from '../../calls/restrictions/restrictions.module';
import { ToolsModule } from '../../calls/tools/tools.module';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { CatalogModule } from '../../remote/catalog/catalog.module';
import { GatewayController } from './gateway.controller';
import { ProtectedResource } from './http/protected-resource';
import { PublicAddress } from './http/public-address';
import { InputRounds } from './methods/input-rounds';
import { Methods } from './methods/methods';
import { RequestHooks } from './methods/request-hooks';
import { ResourceMethods } from './methods/resource-methods';
import { ToolMethods } from './methods/tool-methods';
import { Offers } from './offers';
import { Cancellations } from './sessions/cancellations';
import { SessionTraffic } from './sessions/session-traffic';
import { SessionRepository } from './sessions/session.repository';
import { Sessions } from './sessions/sessions';
import { ListChanges } from './streams/list-changes';
import { StandingStreams } from './streams/standing-streams';

/** One MCP endpoint for all that a caller may use. */
@Module({
  imports: [
    PeriodicTasksModule,
    DatabaseModule,
    HttpModule,
    EventsModule,
    CatalogModule,
    LimitsModule,
    RestrictionsModule,
    CallPathModule,
    ToolsModule,
    ResourcesModule,
  ],
  controllers: [GatewayController],
  providers: [
    Cancellations,
    InputRounds,
    ListChanges,
    Methods,
    Offers,
    ProtectedResource,
    PublicAddress,
    RequestHooks,
    ResourceMethods,
    SessionRepository,
    Sessions,
    SessionTraffic,
    StandingStreams,
    ToolMethods,
  ],
})
export class GatewayModule {}
