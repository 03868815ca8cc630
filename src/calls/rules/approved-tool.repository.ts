import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Raw, type Repository } from 'typeorm';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import type { McpToolDefinition } from '../../core/common/mcp-types';
import { DATA_SOURCE } from '../../core/database/data-source';
import type { Transaction } from '../../core/database/database';
import { ServerHooks } from '../../registry/servers/server-hooks';
import type { Server } from '../../registry/servers/server.entity';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { toolMasker } from '../../remote/catalog/masked-tools';
import { type McpToolDifference, diffTools } from '../../remote/catalog/tool-diff';
import { ApprovedTool } from './approved-tool.entity';

/** Keeps each tool as it was when a person last said yes to it, to show the next one what has changed. */
@Injectable()
export class ApprovedToolRepository {
  constructor(
    @InjectRepository(ApprovedTool, DATA_SOURCE) private readonly tools: Repository<ApprovedTool>,
    hooks: ServerHooks,
  ) {
    hooks.onWrite('approvedTools', async (tx, before, after) => {
      if (!after) await this.forget(tx, before);
    });
  }

  /** Empty for a tool that was never approved or allowed. */
  async changesTo(
    tx: Transaction,
    tenantId: string,
    tool: CatalogTool,
  ): Promise<McpToolDifference[]> {
    const approved = await tx.using(this.tools, (tools) =>
      tools.findOneBy({ tenantId, tool: tool.name, owner: ownerIdOf(tool) }),
    );
    if (!approved) return [];
    const stored = {
      definition: JSON.parse(approved.definition) as McpToolDefinition,
      version: '',
    };
    // What was stored before definitions were masked may still hold the endpoint's token.
    return diffTools(tool.source ? toolMasker(tool.source.server)(stored) : stored, tool);
  }

  /** Keeps these tools as the catalog has them now. */
  keepCurrent(tx: Transaction, tenantId: string, tools: CatalogTool[]): Promise<void> {
    return this.keep(
      tx,
      tools.map((tool) => ({
        tenantId,
        tool: tool.name,
        owner: ownerIdOf(tool),
        definition: JSON.stringify(tool.definition),
      })),
    );
  }

  async keep(tx: Transaction, approved: ApprovedTool[]): Promise<void> {
    if (approved.length > 0)
      await tx.using(this.tools, (tools) => tools.upsert(approved, ['tenantId', 'tool', 'owner']));
  }

  /** A tool's name starts with its server's name, and with no other server's. */
  private async forget(tx: Transaction, { tenantId, userId, name }: Server): Promise<void> {
    const tool = Raw((column) => `starts_with(${column}, :prefix)`, { prefix: `${name}_` });
    await tx.using(this.tools, (tools) =>
      tools.delete({ tenantId, tool, ...(userId && { owner: userId }) }),
    );
  }
}

/**
 * The owner whose credentials listed this tool. Copies are kept by owner, so that no user sees what
 * a server told another.
 */
export function ownerIdOf(tool: CatalogTool): string {
  return tool.source?.server.userId || (tool.source?.owner ?? TENANT_OWNER).id;
}
