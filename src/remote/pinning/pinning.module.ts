import { Module } from '@nestjs/common';
import { AuditModule } from '../../core/audit/audit.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { CatalogModule } from '../catalog/catalog.module';
import { HeldTools } from './held-tools';
import { McpPinsService } from './mcp-pins.service';
import { PinStore } from './pin-store';
import { PinsController } from './pins.controller';

/** Holds new and changed tools back until an admin accepts them. */
@Module({
  imports: [
    MemoryModule,
    EventsModule,
    AuditModule,
    ServersModule,
    ConnectorsModule,
    CatalogModule,
  ],
  providers: [HeldTools, McpPinsService, PinStore],
  exports: [HeldTools, McpPinsService],
})
export class PinningModule {}

@Module({ imports: [HttpModule, PinningModule], controllers: [PinsController] })
export class PinningRoutesModule {}
