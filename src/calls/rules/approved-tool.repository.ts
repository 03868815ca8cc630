import { Injectable } from '@nestjs/common';
import { TENANT_OWNER } from '../../core/common/credential-owner';
import type { McpToolDefinition } from '../../core/common/mcp-types';
import { type Transaction, columnsOf } from '../../core/database/database';
import { ServerHooks } from '../../registry/servers/server-hooks';
import type { Server } from '../../registry/servers/server.entity';
import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { type McpToolDifference, diffTools } from '../../remote/catalog/tool-diff';

const INSERT = 'INSERT INTO mcp.approved_tools (tenant_id, tool, owner, definition)';
const REPLACING = `ON CONFLICT (tenant_id, tool, owner)
  DO UPDATE SET definition = excluded.definition`;

/** Each tool as it was when a person last said yes to it, so that the next one sees what changed. */
@Injectable()
export class ApprovedToolRepository {
  constructor(hooks: ServerHooks) {
    hooks.onWrite('approvedTools', async (tx, before, after) => {
      if (before && !after) await this.forget(tx, before);
    });
  }

  /** Empty for a tool that was never approved or allowed. */
  async changesTo(
    tx: Transaction,
    tenantId: string,
    tool: CatalogTool,
  ): Promise<McpToolDifference[]> {
    const [approved] = await tx.query<{ definition: McpToolDefinition }>(
      `SELECT definition::json FROM mcp.approved_tools
       WHERE tenant_id = $1 AND tool = $2 AND owner = $3`,
      [tenantId, tool.name, ownerOf(tool)],
    );
    return approved ? diffTools(approved, tool) : [];
  }

  /** The tool as it was when this approval was asked for. */
  async keepFromApproval(tx: Transaction, tenantId: string, approvalId: string): Promise<void> {
    await tx.query(
      `${INSERT} SELECT tenant_id, tool, owner, definition FROM mcp.approvals
       WHERE tenant_id = $1 AND id = $2 ${REPLACING}`,
      [tenantId, approvalId],
    );
  }

  /** A tool's name starts with its server's, and with no other server's. */
  private async forget(tx: Transaction, { tenantId, name }: Server): Promise<void> {
    await tx.query(
      'DELETE FROM mcp.approved_tools WHERE tenant_id = $1 AND starts_with(tool, $2)',
      [tenantId, `${name}_`],
    );
  }

  async keep(tx: Transaction, tenantId: string, tools: CatalogTool[]): Promise<void> {
    if (tools.length === 0) return;
    const rows = tools.map((tool) => [tool.name, ownerOf(tool), JSON.stringify(tool.definition)]);
    await tx.query(
      `${INSERT} SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[]) ${REPLACING}`,
      [tenantId, ...columnsOf(rows)],
    );
  }
}

/** Where each user signs in, no user is shown what the server told another. */
export function ownerOf(tool: CatalogTool): string {
  return (tool.source?.owner ?? TENANT_OWNER).id;
}
