import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { McpCatalogError } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { takesCredentials } from '../../registry/credentials/missing-credentials';
import { requireServer } from '../../registry/servers/server-access';
import type { CatalogServer } from '../catalog/catalog-tool';
import { Catalogs } from '../catalog/catalogs';
import type { Connection, RequestOptions, UserTarget } from '../connections/connection';
import { ConnectionPool } from '../connections/pool/connection-pool';

/** A server, with what one caller needs in order to send it a request. */
export interface ServerAccess {
  caller: McpCaller;
  source: CatalogServer & UserTarget;
}

/** Finds the server that a read, prompt or completion is for, and sends it there. */
@Injectable()
export class ServerRequests {
  constructor(
    private readonly catalogs: Catalogs,
    private readonly pool: ConnectionPool,
  ) {}

  /** Throws if the server is unknown, disabled or waiting for a sign-in. */
  async access(caller: McpCaller, name: string): Promise<ServerAccess> {
    const source = requireServer(name, (await this.catalogs.of(caller)).servers.get(name));
    const { state, error } = source.status;
    if (state === 'disabled') {
      const message = `The server "${name}" is disabled. ${error ?? 'Enable it first.'}`;
      throw new McpCatalogError('server_disabled', message);
    }
    if (state === 'needs_authorization' && takesCredentials(source.server)) {
      const needed = source.server.definition.oauthEnabled ? 'a sign-in' : 'a key';
      const message = `The server "${name}" needs ${needed}. ${error ?? ''}`.trim();
      throw new McpCatalogError('authorization_required', message);
    }
    return { caller, source: { ...source, caller } };
  }

  /** Asks the catalog again, since the server may have been changed while the request waited. */
  async connection({ caller, source: { server } }: ServerAccess): Promise<Connection> {
    const { source } = await this.access(caller, server.name);
    if (source.server.connectionId === server.connectionId) return this.pool.get(source, caller);
    const message = `The server "${server.name}" has just been changed. Try again.`;
    throw new McpCatalogError('unavailable', message, { retryAfter: 1 });
  }

  async send(
    access: ServerAccess,
    method: Parameters<Connection['request']>[0],
    params: JsonObject,
    options: RequestOptions,
  ): Promise<JsonObject> {
    return (await this.connection(access)).request(method, params, options);
  }
}
