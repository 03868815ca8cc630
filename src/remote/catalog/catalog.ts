import { McpCatalogError } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import { takesCredentials } from '../../registry/credentials/missing-credentials';
import type { CatalogServer, CatalogTool } from './catalog-tool';
import { toolForModel } from './models/model-names';
import type { SearchIndex } from './search/search-index';
import type { SearchIndexes } from './search/search-indexes';

/**
 * All the servers and tools that one user can see. It never changes: a change builds a new catalog.
 */
export class Catalog {
  readonly servers: ReadonlyMap<string, CatalogServer>;
  /** Code tools first, then by server, in the order that each server lists them. */
  readonly tools: readonly CatalogTool[];
  private named?: ReadonlyMap<string, CatalogTool>;
  private byAlias?: ReadonlyMap<string, string>;

  constructor(
    servers: CatalogServer[],
    codeTools: Iterable<CatalogTool>,
    private readonly indexes: SearchIndexes,
  ) {
    this.servers = new Map(servers.map((entry) => [entry.server.name, entry]));
    const tools = [...codeTools];
    for (const entry of servers) for (const tool of entry.tools) tools.push(tool);
    this.tools = tools;
  }

  /** Made on first use, since listing the tools does not need it. */
  private get byName(): ReadonlyMap<string, CatalogTool> {
    return (this.named ??= new Map(this.tools.map((tool) => [tool.name, tool])));
  }

  /** A tool's name in the catalog, given either that name or the alias that models are shown. */
  ownName(name: string): string {
    if (this.byName.has(name) || !String(name).startsWith('_')) return name;
    this.byAlias ??= new Map(this.tools.map((tool) => [toolForModel(tool.name), tool.name]));
    return this.byAlias.get(name) ?? name;
  }

  find(name: string): CatalogTool | undefined {
    return this.byName.get(name);
  }

  searchIndex(): Promise<SearchIndex> {
    return this.indexes.of(this);
  }

  /** The tool, or an error that says why it is not there. */
  require(name: string): CatalogTool {
    const tool = this.byName.get(name);
    if (tool) return tool;

    const missing = `There is no tool named "${excerpt(String(name), 64)}".`;
    const entry = this.serverOf(String(name));
    if (entry?.leftOut) {
      const message = `${missing} The server "${entry.server.name}" does not fit. ${entry.leftOut}`;
      throw new McpCatalogError('tool_not_found', message);
    }
    if (!entry || entry.status.state === 'ready')
      throw new McpCatalogError('tool_not_found', missing);
    const { state, error } = entry.status;
    const needsSignIn = state === 'needs_authorization' && takesCredentials(entry.server);
    throw new McpCatalogError(
      needsSignIn ? 'authorization_required' : 'tool_not_found',
      `${missing} The server "${entry.server.name}" is in the state ${state}. ${error ?? ''}`.trim(),
    );
  }

  /** Finds the server whose name is the prefix of this tool name. There is at most one. */
  serverOf(toolName: string): CatalogServer | undefined {
    for (const { index } of toolName.slice(0, 64).matchAll(/_/g)) {
      const entry = this.servers.get(toolName.slice(0, index));
      if (entry) return entry;
    }
    return undefined;
  }
}
