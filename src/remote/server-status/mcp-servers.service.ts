import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError, invalid, noSuch } from '../../core/common/errors';
import { variableFor } from '../../registry/servers/rules/key-space';
import { Secrets } from '../../registry/credentials/configuration/secrets';
import { hasRole, requireRole } from '../../core/tenancy/roles';
import { configurationKeysOf } from '../../registry/servers/rules/configuration-key-rules';
import { maskedEndpoint } from '../../registry/servers/endpoint-masks';
import { McpServerRepository } from '../../registry/servers/mcp-server.repository';
import { SecretChanges } from '../../registry/credentials/secret-changes';
import { newServer, revise } from '../../registry/servers/server-changes';
import {
  DEFAULTS,
  MASK,
  type McpServer,
  type McpServerInput,
  type McpServerStatus,
} from '../../registry/servers/server-definition';
import { ServerStatuses } from '../../registry/servers/server-hooks';
import { ServerRules, isServerName } from '../../registry/servers/rules/server-rules';
import { ServerWriter } from '../../registry/servers/server-writer';
import type { Server } from '../../registry/servers/server.entity';

export interface McpWriteOptions {
  /** Writes only if it is at one of these versions, or with `"*"` at any. */
  ifMatch?: number[] | '*';
  /** Writes only if the name is not taken. */
  ifAbsent?: boolean;
}

/** Whether a configuration key that a server names has a value. The value is never shown. */
export interface McpSecretStatus {
  field: string;
  key: string;
  /** The environment variable that sets it. */
  variable: string;
  resolved: boolean;
}

@Injectable()
export class McpServersService {
  constructor(
    private readonly repository: McpServerRepository,
    private readonly writer: ServerWriter,
    private readonly rules: ServerRules,
    private readonly statuses: ServerStatuses,
    private readonly secrets: Secrets,
    private readonly secretChanges: SecretChanges,
  ) {}

  /** The tenant's servers, by name. */
  async list(caller: McpCaller): Promise<McpServer[]> {
    requireWholeView(caller);
    const servers = await this.repository.list(caller.tenantId);
    const statusOf = await this.statuses.load(caller, servers);
    return servers.map((server) => present(caller, server, statusOf(server)));
  }

  async get(caller: McpCaller, name: string): Promise<McpServer> {
    requireWholeView(caller);
    return this.withStatus(caller, found(name, await this.repository.find(caller.tenantId, name)));
  }

  /** Creates or replaces a server. Its tools are discovered in the background. */
  async save(
    caller: McpCaller,
    name: string,
    definition: McpServerInput,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    requireRole(caller, 'admin');
    if (!isServerName(name)) {
      throw invalid([{ field: 'name', message: 'must be 1 to 40 letters, digits, _ or -' }]);
    }
    const changes = this.rules.read(caller.tenantId, definition);
    const server = await this.writer.write(caller, name, (stored) => {
      checkPrecondition('server', stored, options);
      const next = this.rules.apply(caller.tenantId, changes, stored?.definition);
      return stored ? revise(stored, next) : newServer(caller.tenantId, name, next);
    });
    await this.secretChanges.announce([server]);
    return this.withStatus(caller, server);
  }

  /** Changes only the fields given. A map is replaced as a whole. */
  async update(
    caller: McpCaller,
    name: string,
    fields: Partial<McpServerInput>,
    options: McpWriteOptions = {},
  ): Promise<McpServer> {
    requireRole(caller, 'admin');
    const changes = this.rules.read(caller.tenantId, fields);
    const server = await this.writer.write(caller, name, (row) => {
      const stored = found(name, row);
      checkPrecondition('server', stored, options);
      const { definition } = stored;
      // Switching a server off must work even if the options have since outlawed its definition.
      if (changes.enabled === false && Object.keys(changes).length === 1) {
        return revise(stored, { ...definition, enabled: false });
      }
      return revise(stored, this.rules.merge(caller.tenantId, changes, definition));
    });
    await this.secretChanges.announce([server]);
    return this.withStatus(caller, server);
  }

  /** Deletes a server, with its tools and OAuth grants. */
  async remove(caller: McpCaller, name: string, options: McpWriteOptions = {}): Promise<void> {
    requireRole(caller, 'admin');
    await this.writer.write(caller, name, (stored) => {
      checkPrecondition('server', found(name, stored), options);
      return undefined;
    });
  }

  /** Which of the server's configuration keys have a value on this replica. */
  async checkSecrets(caller: McpCaller, name: string): Promise<McpSecretStatus[]> {
    requireRole(caller, 'admin');
    const { definition } = found(name, await this.repository.find(caller.tenantId, name));
    return Promise.all(
      configurationKeysOf(definition).map(async ({ field, key }) => {
        const resolved = await this.secrets.read(caller.tenantId, key).then(Boolean, () => false);
        return { field, key, variable: variableFor(key), resolved };
      }),
    );
  }

  private async withStatus(caller: McpCaller, server: Server): Promise<McpServer> {
    const statusOf = await this.statuses.load(caller, [server]);
    return present(caller, server, statusOf(server));
  }
}

export function found<Found>(name: string, server: Found | undefined): Found {
  if (server) return server;
  throw noSuch('server', name);
}

/** Definitions show more than any toolset holds. */
export function requireWholeView(caller: McpCaller): void {
  requireRole(caller, 'reader');
  if (caller.toolset === undefined) return;
  throw new McpCatalogError('forbidden', 'A caller confined to a toolset cannot see servers.');
}

/** Call it with the row that the write holds locked, or two writers could both pass. */
export function checkPrecondition(
  kind: 'server' | 'toolset',
  stored: { version: number } | undefined,
  { ifMatch, ifAbsent }: McpWriteOptions,
): void {
  if (ifAbsent && stored) {
    throw new McpCatalogError('precondition_failed', `A ${kind} of this name already exists.`);
  }
  if (!ifMatch || (stored && (ifMatch === '*' || ifMatch.includes(stored.version)))) return;
  throw new McpCatalogError(
    'precondition_failed',
    `The ${kind} has changed since you read it. Read it again, then repeat your change.`,
  );
}

function present(caller: McpCaller, server: Server, status: McpServerStatus): McpServer {
  const { id, tenantId, name, definition, version } = server;
  return {
    id,
    tenantId,
    name,
    // Spread first for the order of its fields, which the database does not keep.
    ...Object.assign({ endpoint: '' }, DEFAULTS, structuredClone(definition)),
    ...(!hasRole(caller, 'admin') && { endpoint: maskedEndpoint(definition.endpoint) }),
    headers: Object.fromEntries(Object.keys(definition.headers).map((header) => [header, MASK])),
    version,
    createdAt: server.createdAt.toISOString(),
    updatedAt: server.updatedAt.toISOString(),
    status,
  };
}
