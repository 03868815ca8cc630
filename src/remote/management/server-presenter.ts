import { Injectable } from '@nestjs/common';
import { McpCaller } from '../../core/common/caller';
import { Settings } from '../../core/options/settings';
import { SavedServer } from '../../registry/editing/own-servers';
import { presentServer } from '../../registry/servers/present-server';
import { McpServer } from '../../registry/servers/server-definition';
import { Server } from '../../registry/servers/server.entity';
import { CatalogBuilder } from '../catalog/catalog-builder';
import { statusWithoutListing } from '../catalog/listing-status';

/** Joins servers with the status that discovery has found, as one caller may see them. */
@Injectable()
export class ServerPresenter {
  constructor(
    private readonly builder: CatalogBuilder,
    private readonly settings: Settings,
  ) {}

  async all(caller: McpCaller, servers: Server[]): Promise<McpServer[]> {
    const statusOf = await this.builder.statusesOf(caller, servers);
    return servers.map((server) => presentServer(caller, server, statusOf(server)));
  }

  async one(caller: McpCaller, server: Server): Promise<McpServer> {
    return (await this.all(caller, [server]))[0] as McpServer;
  }

  async saved(caller: McpCaller, { server, isNew }: SavedServer): Promise<McpServer> {
    if (!isNew) return this.one(caller, server);
    return presentServer(caller, server, statusWithoutListing(server, this.settings));
  }
}
