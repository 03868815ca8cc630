import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Any, ArrayContains, Raw, type Repository } from 'typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database } from '../../core/database/database';
import { StoredLinks } from './given-links.entity';

/** Stores the links that servers gave to users, so that every replica knows them. */
@Injectable()
export class GivenLinksRepository {
  constructor(
    @InjectRepository(StoredLinks, DATA_SOURCE) private readonly rows: Repository<StoredLinks>,
    private readonly database: Database,
  ) {}

  /**
   * Keeps the newest `max` links for `lifetime` milliseconds. Replicas may add at once, so it is
   * one statement.
   */
  async add(
    { holder, tenantId, links }: Omit<StoredLinks, 'expiresAt'>,
    { max, lifetime }: { max: number; lifetime: number },
  ): Promise<void> {
    await this.database.query(
      `INSERT INTO mcp.given_links AS held (holder, tenant_id, links, expires_at)
       VALUES ($1, $2, $3, now() + $5 * interval '1 ms')
       ON CONFLICT (holder) DO UPDATE SET expires_at = excluded.expires_at,
         links = (excluded.links || ARRAY(
           SELECT link FROM unnest(held.links) WITH ORDINALITY AS older (link, place)
           WHERE held.expires_at > now() AND link NOT IN (SELECT unnest(excluded.links)) ORDER BY place
         ))[1:$4::integer]`,
      [holder, tenantId, links, max, lifetime],
    );
  }

  /** Those of the holders that have the link. */
  async holdersOf(link: string, holders: string[]): Promise<string[]> {
    const expiresAt = Raw((column) => `${column} > now()`);
    const where = { holder: Any(holders), links: ArrayContains([link]), expiresAt };
    const found = await this.database.using(this.rows, (rows) =>
      rows.find({ select: { holder: true }, where }),
    );
    return found.map(({ holder }) => holder);
  }

  async deleteExpired(): Promise<void> {
    await this.database.query(
      `DELETE FROM mcp.given_links WHERE holder IN (
         SELECT holder FROM mcp.given_links WHERE expires_at <= now() FOR UPDATE SKIP LOCKED)`,
    );
  }
}
