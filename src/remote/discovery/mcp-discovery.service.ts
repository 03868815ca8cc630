import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { requireRole } from '../../core/tenancy/roles';
import { ServerDirectory } from '../../registry/connectors/server-directory';
import { ServerDefinitions } from '../../registry/editing/server-definitions';
import { requireServer } from '../../registry/servers/server-access';
import { McpServerInput } from '../../registry/servers/server-definition';
import { isPersonal } from '../../registry/servers/server.entity';
import { McpRefreshResult, ServerRefresher } from './server-refresher';
import { McpTestResult, ServerTester } from './server-tester';

/** Lists servers on request, and tries definitions before they are saved. */
@Injectable()
export class McpDiscoveryService {
  constructor(
    private readonly directory: ServerDirectory,
    private readonly definitions: ServerDefinitions,
    private readonly refresher: ServerRefresher,
    private readonly tester: ServerTester,
  ) {}

  /** Lists one server, or all of the tenant's, now. A server's failure shows in its status. */
  async refresh(caller: McpCaller, name?: string): Promise<McpRefreshResult> {
    requireRole(caller, 'admin');
    const { tenantId } = caller;
    const servers =
      name === undefined
        ? (await this.directory.list(tenantId)).filter((server) => !isPersonal(server))
        : [requireServer(name, await this.directory.find(tenantId, name))];
    return this.refresher.refresh(caller, servers);
  }

  /**
   * Tries a definition and stores nothing. With the `name` of a stored server, header and key maps
   * that are left out are taken from that server.
   */
  async test(caller: McpCaller, input: McpServerInput & { name?: string }): Promise<McpTestResult> {
    return this.tester.test(await this.definitions.draft(caller, input));
  }
}
