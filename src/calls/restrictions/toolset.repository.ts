import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { DATA_SOURCE } from '../../core/database/data-source';
import { Database, Transaction } from '../../core/database/database';
import type { McpToolset, McpToolsetDefinition } from './toolset';
import { Toolset } from './toolset.entity';

/** The stored toolsets. Every query names its tenant. */
@Injectable()
export class ToolsetRepository {
  constructor(
    @InjectRepository(Toolset, DATA_SOURCE) private readonly toolsets: Repository<Toolset>,
    private readonly database: Database,
  ) {}

  async list(tenantId: string): Promise<McpToolset[]> {
    const rows = await this.database.using(this.toolsets, (toolsets) =>
      toolsets.find({ where: { tenantId }, order: { name: 'ASC' } }),
    );
    return rows.map(presentToolset);
  }

  /** Makes a tenant's changes take turns, so that the cap holds and each audit entry's `before` is true. */
  inTurn<Result>(tenantId: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.transactionInTurn(`toolsets:${tenantId}`, work);
  }

  async find(tx: Transaction, tenantId: string, name: string): Promise<McpToolset | undefined> {
    const row = await tx.using(this.toolsets, (toolsets) => toolsets.findOneBy({ tenantId, name }));
    return row ? presentToolset(row) : undefined;
  }

  count(tx: Transaction, tenantId: string): Promise<number> {
    return tx.using(this.toolsets, (toolsets) => toolsets.countBy({ tenantId }));
  }

  async save(
    tx: Transaction,
    tenantId: string,
    name: string,
    definition: Required<McpToolsetDefinition>,
  ): Promise<McpToolset> {
    const key = { tenantId, name };
    // The version must rise even if the clock has not.
    const updatedAt = () => `greatest(now(), updated_at + interval '1 millisecond')`;
    return tx.using(this.toolsets, async (toolsets) => {
      const { affected } = await toolsets.update(key, { ...definition, updatedAt });
      if (!affected) await toolsets.insert({ ...key, ...definition });
      return presentToolset(await toolsets.findOneByOrFail(key));
    });
  }

  async delete(tx: Transaction, tenantId: string, name: string): Promise<void> {
    await tx.using(this.toolsets, (toolsets) => toolsets.delete({ tenantId, name }));
  }
}

function presentToolset({
  name,
  description,
  tools,
  mcpResourceUris,
  createdAt,
  updatedAt,
}: Toolset): McpToolset {
  return {
    name,
    description,
    tools,
    mcpResourceUris,
    version: updatedAt.getTime(),
    createdAt: createdAt.toISOString(),
    updatedAt: updatedAt.toISOString(),
  };
}
