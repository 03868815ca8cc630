import { McpCatalogError } from '../../core/common/errors';
import { TimeSlices } from '../../core/common/time-slices';
import { isForModel } from '../../remote/catalog/app-tools';
import type { Catalog } from '../../remote/catalog/catalog';
import {
  type CatalogServer,
  type CatalogTool,
  type McpToolInfo,
  presentTool,
  serverNameOf,
} from '../../remote/catalog/catalog-tool';
import { searchTools } from '../../remote/catalog/search/tool-search';
import { isAnyReadable } from '../../remote/resources/readable';
import { type Restriction, UNRESTRICTED } from './restriction';

let lastId = 0;

/** The tools of one catalog that one restriction leaves. It lasts until either of them changes. */
export class ToolView {
  /** A key for caches that must not keep the view itself alive. */
  readonly id = ++lastId;
  /** The tools that a model may be offered. */
  readonly tools: readonly CatalogTool[];
  private members?: ReadonlySet<CatalogTool>;

  private constructor(
    readonly catalog: Catalog,
    /** `tools`, and those that only an MCP App may call. */
    readonly allTools: readonly CatalogTool[],
    readonly restriction: Restriction,
  ) {
    this.tools = allTools.every(isForModel) ? allTools : allTools.filter(isForModel);
  }

  static async of(catalog: Catalog, restriction: Restriction): Promise<ToolView> {
    if (restriction === UNRESTRICTED) return new ToolView(catalog, catalog.tools, restriction);
    const tools: CatalogTool[] = [];
    await new TimeSlices().each(
      catalog.tools,
      (tool) => restriction.allowsTool(tool.name) && tools.push(tool),
    );
    return new ToolView(catalog, tools, restriction);
  }

  /** The tools as the API lists them. Making this list is quick, so it is not kept in memory. */
  infos(includeAppOnly = false): McpToolInfo[] {
    return (includeAppOnly ? this.allTools : this.tools).map(presentTool);
  }

  /** The servers of which it has a tool, or lets a resource be read. */
  servers(): CatalogServer[] {
    const withTools = new Set(this.allTools.map(serverNameOf));
    return [...this.catalog.servers.values()].filter(
      ({ server: { name } }) =>
        withTools.has(name) || isAnyReadable(this.restriction.readable(name)),
    );
  }

  async search(query: string, limit: number, server?: string): Promise<McpToolInfo[]> {
    const members =
      this.tools === this.catalog.tools ? undefined : (this.members ??= new Set(this.tools));
    const isWanted = (tool: CatalogTool) =>
      (members?.has(tool) ?? true) && (server === undefined || serverNameOf(tool) === server);
    return (await searchTools(this.catalog, query, isWanted, limit)).map(presentTool);
  }

  /** An agent must not start without a tool that its definition names. A glob may match nothing. */
  requireComplete(): this {
    const { catalog, restriction } = this;
    const missing = [...restriction.namedTools].filter(
      (name) => !catalog.find(name) || !restriction.allowsTool(name),
    );
    if (missing.length === 0) return this;
    throw new McpCatalogError(
      'tools_not_registered',
      `The toolset names tools that are not registered: ${missing.join(', ')}. Check the status of their servers, or take them out of the toolset.`,
      { errors: missing.map((name) => ({ field: name, message: 'is not registered' })) },
    );
  }
}
