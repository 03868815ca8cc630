import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { Groups } from '../../core/common/collections';
import { McpCatalogError, invalid, limitExceeded } from '../../core/common/errors';
import { scrub } from '../../core/common/scrub';
import { REMOTE_SERVERS_OFF, Settings } from '../../core/options/settings';
import { requireRole } from '../../core/tenancy/roles';
import { endpointCredentials } from '../../registry/servers/endpoint-masks';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { ServerRules, isServerName } from '../../registry/servers/rules/server-rules';
import { SecretChanges } from '../../registry/servers/secret-changes';
import { requireServer } from '../../registry/servers/server-access';
import { newServer } from '../../registry/servers/server-changes';
import {
  type McpServerInput,
  type McpServerStatus,
  emptyStatus,
} from '../../registry/servers/server-definition';
import { Server } from '../../registry/servers/server.entity';
import { CatalogBuilder } from '../catalog/catalog-builder';
import { ListingRepository } from '../catalog/listing.repository';
import { selectTools } from '../catalog/tool-selection';
import { ConnectionPool } from '../connections/pool/connection-pool';
import { DiscoveryRunner } from './discovery-runner';
import { findTools } from './find-tools';
import { type ListingResult, stateAfter } from './listing-transition';

const MAX_TESTS_PER_TENANT = 16;

export interface McpRefreshResult {
  /** The discovered tools that the caller now sees, on the server named or on all. */
  toolCount: number;
}

/** The status that a definition would have, and the tools that it would bring. */
export interface McpTestResult extends McpServerStatus {
  tools: { name: string; description: string }[];
}

/** Lists servers on request, and tries definitions before they are saved. */
@Injectable()
export class McpDiscoveryService {
  private readonly tests = new Groups<symbol>();

  constructor(
    private readonly servers: McpServerRepository,
    private readonly listings: ListingRepository,
    private readonly runner: DiscoveryRunner,
    private readonly catalog: CatalogBuilder,
    private readonly rules: ServerRules,
    private readonly pool: ConnectionPool,
    private readonly settings: Settings,
    private readonly secretChanges: SecretChanges,
  ) {}

  /** Lists one server, or all of the tenant's, now. A server's failure shows in its status. */
  async refresh(caller: McpCaller, name?: string): Promise<McpRefreshResult> {
    requireRole(caller, 'admin');
    const { tenantId } = caller;
    const servers =
      name === undefined
        ? await this.servers.list(tenantId)
        : [requireServer(name, await this.servers.find(tenantId, name))];
    if (this.settings.enabled) {
      await this.secretChanges.announce(servers);
      const listings = await this.listings.find(tenantId, {
        serverIds: servers.map(({ id }) => id),
      });
      await Promise.all(listings.map((listing) => this.runner.run(listing, { force: true })));
    }
    const statusOf = await this.catalog.statusesOf(caller, servers);
    const counts = servers.map((server) => statusOf(server).toolCount);
    return { toolCount: counts.reduce((sum, count) => sum + count, 0) };
  }

  /**
   * Tries a definition and stores nothing. With the `name` of a stored server, header and key maps
   * that are left out are taken from that server.
   */
  async test(caller: McpCaller, input: McpServerInput & { name?: string }): Promise<McpTestResult> {
    requireRole(caller, 'admin');
    const { tenantId } = caller;
    const stored = await this.servers.find(tenantId, input?.name ?? '');
    const problems = this.rules.problemsOfWrite(
      { tenantId, name: undefined, body: input, isPartial: false },
      stored?.definition,
    );
    if (problems.length > 0) throw invalid(problems);
    const definition = this.rules.apply(
      tenantId,
      this.rules.read(tenantId, input),
      stored?.definition,
    );
    if (!this.settings.enabled) {
      throw new McpCatalogError('server_disabled', REMOTE_SERVERS_OFF);
    }
    const server = newServer(tenantId, isServerName(input.name) ? input.name : 'test', {
      ...definition,
      enabled: true,
    });
    const present = async (result: ListingResult) => this.testResultOf(server, result);
    return this.counted(tenantId, () => findTools(() => this.pool.probe(server), present));
  }

  private testResultOf(server: Server, result: ListingResult): McpTestResult {
    if ('error' in result) {
      const { error } = result;
      return { ...emptyStatus(stateAfter(error), error.message), tools: [] };
    }
    const tokens = endpointCredentials(server.definition.endpoint);
    const { maxToolsPerServer } = this.settings;
    const { selected, warnings } = selectTools(server, result.list.tools, maxToolsPerServer);
    return {
      state: 'ready',
      toolCount: selected.length,
      lastListedAt: new Date().toISOString(),
      protocolVersion: result.profile.protocolVersion,
      error: null,
      warnings: [...result.warnings, ...warnings],
      tools: selected.map(({ definition: { name, description = '' } }) => ({
        name,
        description: scrub(description, tokens),
      })),
    };
  }

  private async counted<Result>(tenantId: string, work: () => Promise<Result>): Promise<Result> {
    if (this.tests.of(tenantId).size >= MAX_TESTS_PER_TENANT) {
      const message = `${MAX_TESTS_PER_TENANT} tests are already running for this tenant. Wait for one to end.`;
      throw limitExceeded(message, 1);
    }
    const test = Symbol();
    this.tests.add(tenantId, test);
    return work().finally(() => this.tests.delete(tenantId, test));
  }
}
