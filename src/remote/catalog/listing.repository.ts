import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, type Sql } from '../../core/database/database';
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

  /** The listings of these servers, of every owner or of some. */
  find(
    tenantId: string,
    { serverIds, owners }: { serverIds: string[]; owners?: string[] },
    sql: Sql = this.database,
  ): Promise<Listing[]> {
    const where = { tenantId, serverId: In(serverIds), ...(owners && { owner: In(owners) }) };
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
