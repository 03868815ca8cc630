import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database } from '../../core/database/database';
import type { CounterChange } from '../log/quota-counters';
import { QuotaUse } from './quota-use.entity';

@Injectable()
export class QuotaUseRepository {
  constructor(
    @InjectRepository(QuotaUse, DATA_SOURCE) private readonly rows: Repository<QuotaUse>,
    private readonly database: Database,
  ) {}

  /** By key. A counter that has counted nothing is missing. */
  async read(tenantId: string, keys: string[]): Promise<Map<string, number>> {
    const rows = await this.database.using(this.rows, (uses) =>
      uses.findBy({ tenantId, key: In(keys) }),
    );
    return new Map(rows.map(({ key, used }) => [key, used]));
  }

  /** Adds to counters, or with a negative number of calls takes from them. */
  async change(changes: CounterChange[]): Promise<void> {
    await this.database.query('SELECT mcp.spend_quotas($1)', [JSON.stringify(changes)]);
  }
}
