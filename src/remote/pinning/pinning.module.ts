import { Module } from '@nestjs/common';
import { AuditModule } from '../../core/audit/audit.module';
import { EventsModule } from '../../core/events/events.module';
import { HttpModule } from '../../core/http/http.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { CatalogModule } from '../catalog/catalog.module';
import { McpPinsService } from './mcp-pins.service';
import { PinStore } from './pin-store';
import { PinsController } from './pins.controller';

/** Holds new and changed tools back until an admin accepts them. */
@Module({
  imports: [MemoryModule, EventsModule, AuditModule, ServersModule, CatalogModule],
  providers: [McpPinsService, PinStore],
  exports: [McpPinsService],
})
export class PinningModule {}

@Module({ imports: [HttpModule, PinningModule], controllers: [PinsController] })
export class PinningRoutesModule {}
