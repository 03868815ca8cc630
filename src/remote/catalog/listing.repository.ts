import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import { HOST } from '../../core/common/caller';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql } from '../../core/database/database';
import { Server, listedAs } from '../../registry/servers/server.entity';
import { type Listing, StoredListing } from './listing.entity';

const MAX_WARNINGS = 60;

/** Reads what discovery has found. Discovery itself writes through `LeaseRepository`. */
@Injectable()
export class ListingRepository {
  constructor(
    @InjectRepository(StoredListing, DATA_SOURCE)
    private readonly listings: Repository<StoredListing>,
    private readonly database: Database,
  ) {}

  /** The listings that hold these servers' tools, of every owner or of some. */
  find(
    tenantId: string,
    { servers, owners }: { servers: Server[]; owners?: string[] },
    sql: Sql = this.database,
  ): Promise<Listing[]> {
    const serverId = In(servers.map((server) => listedAs(server).serverId));
    const where = {
      tenantId: In([tenantId, HOST]),
      serverId,
      ...(owners && { owner: In(owners) }),
    };
    return sql.using(this.listings, (listings) => listings.findBy(where));
  }

  /** Adds a warning unless the listing has it. It is one statement, so that replicas cannot race. */
  async addWarning(
    { tenantId, serverId, owner }: Pick<Listing, 'tenantId' | 'serverId' | 'owner'>,
    warning: string,
  ): Promise<void> {
    await this.database.query(
      `UPDATE mcp.listings SET warnings = (warnings::jsonb || to_jsonb($4::text))::json
       WHERE tenant_id = $1 AND server_id = $2 AND owner = $3
         AND NOT warnings::jsonb @> to_jsonb($4::text) AND json_array_length(warnings) < ${MAX_WARNINGS}`,
      [tenantId, serverId, owner, warning],
    );
  }
}
