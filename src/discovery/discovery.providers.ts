import { DiscoveryRunner } from './discovery-runner';
import { DiscoverySchedule } from './discovery-schedule';
import { ExpectedTools } from './expected-tools';
import { LeaseRepository } from './lease.repository';
import { ListingRecorder } from './listing-recorder';
import { McpDiscoveryService } from './mcp-discovery.service';
import { McpPinsService } from './mcp-pins.service';
import { PinStore } from './pin-store';

export const discoveryProviders = [
  DiscoveryRunner,
  DiscoverySchedule,
  ExpectedTools,
  LeaseRepository,
  ListingRecorder,
  McpDiscoveryService,
  McpPinsService,
  PinStore,
];
