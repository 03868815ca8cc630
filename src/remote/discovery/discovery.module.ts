import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../core/audit/audit.module';
import { DATA_SOURCE } from '../../core/database/data-source';
import { DatabaseModule } from '../../core/database/database.module';
import { EventsModule } from '../../core/events/events.module';
import { MemoryModule } from '../../core/memory/memory.module';
import { PeriodicTasksModule } from '../../core/schedule/periodic-tasks.module';
import { ConnectorsModule } from '../../registry/connectors/connectors.module';
import { CredentialsModule } from '../../registry/credentials/credentials.module';
import { EditingModule } from '../../registry/editing/editing.module';
import { ServersModule } from '../../registry/servers/servers.module';
import { CatalogModule } from '../catalog/catalog.module';
import { StoredListing } from '../catalog/listing.entity';
import { ConnectionsModule } from '../connections/connections.module';
import { DiscoveryRunner } from './discovery-runner';
import { DiscoverySchedule } from './discovery-schedule';
import { ExpectedTools } from './expected-tools';
import { LeaseRepository } from './lease.repository';
import { ListingAudit } from './listing-audit';
import { ListingHooks } from './listing-hooks';
import { ListingRecorder } from './listing-recorder';
import { McpDiscoveryService } from './mcp-discovery.service';
import { ServerRefresher } from './server-refresher';
import { ServerTester } from './server-tester';
import { VersionSets } from './version-sets';

/** Lists servers' tools in the background, and stores what it finds. */
@Module({
  imports: [
    TypeOrmModule.forFeature([StoredListing], DATA_SOURCE),
    MemoryModule,
    PeriodicTasksModule,
    DatabaseModule,
    EventsModule,
    AuditModule,
    ServersModule,
    ConnectorsModule,
    CredentialsModule,
    EditingModule,
    ConnectionsModule,
    CatalogModule,
  ],
  providers: [
    DiscoveryRunner,
    DiscoverySchedule,
    ExpectedTools,
    LeaseRepository,
    ListingAudit,
    ListingHooks,
    ListingRecorder,
    McpDiscoveryService,
    ServerRefresher,
    ServerTester,
    VersionSets,
  ],
  exports: [ExpectedTools, McpDiscoveryService, ServerRefresher, ServerTester],
})
export class DiscoveryModule {}
