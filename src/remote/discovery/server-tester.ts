import { Injectable } from '@nestjs/common';
import { Groups } from '../../core/common/collections';
import { McpCatalogError, limitExceeded } from '../../core/common/errors';
import { scrub } from '../../core/common/scrub';
import { REMOTE_SERVERS_OFF, Settings } from '../../core/options/settings';
import { EnteredKeys, KeyedValue } from '../../registry/credentials/entered/entered-keys';
import { endpointCredentials } from '../../registry/servers/endpoint-masks';
import { type McpServerStatus, emptyStatus } from '../../registry/servers/server-definition';
import { Server } from '../../registry/servers/server.entity';
import { selectTools } from '../catalog/tool-selection';
import { ConnectionPool } from '../connections/pool/connection-pool';
import { findTools } from './find-tools';
import { type ListingResult, stateAfter } from './listing-transition';

const MAX_TESTS_PER_TENANT = 16;

/** The status that a definition would have, and the tools that it would bring. */
export interface McpTestResult extends McpServerStatus {
  tools: { name: string; description: string }[];
}

/** Lists a server that is not stored. It checks no role. */
@Injectable()
export class ServerTester {
  private readonly tests = new Groups<symbol>();

  constructor(
    private readonly pool: ConnectionPool,
    private readonly keys: EnteredKeys,
    private readonly settings: Settings,
  ) {}

  /** `values` are the entered keys that the definition names and the store does not have. */
  async test({ server, values }: { server: Server; values: KeyedValue[] }): Promise<McpTestResult> {
    if (!this.settings.enabled) throw new McpCatalogError('server_disabled', REMOTE_SERVERS_OFF);
    const present = async (result: ListingResult) => this.testResultOf(server, result);
    const list = () => findTools(() => this.pool.probe(server), present);
    return this.counted(server.tenantId, () => this.keys.lend(values, list));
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
