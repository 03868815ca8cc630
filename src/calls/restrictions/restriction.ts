import type { CatalogTool } from '../../remote/catalog/catalog-tool';
import { globMatcher, isGlob } from '../../core/common/globs';
import type { Readable } from '../../remote/resources/readable';
import { splitEntry } from '../../remote/resources/resource-entries';
import type { McpToolsetDefinition } from './toolset';

/** A tool as a toolset offers it: `{server}_read_resource` may be held to some URIs. */
export type ScopedTool = CatalogTool & { readable?: Readable };

/** What can be reached through a toolset, perhaps from inside another. */
export class Scope {
  /** The tools that it names in full. */
  readonly named: ReadonlySet<string>;
  readonly mcpResourceUris: string[];
  private readonly globs: string[];
  private matchesGlob?: (name: string) => boolean;

  constructor(
    { tools = [], mcpResourceUris = [] }: McpToolsetDefinition,
    private readonly outer?: Scope,
  ) {
    this.named = new Set(tools.filter((tool) => !isGlob(tool)));
    this.globs = tools.filter(isGlob);
    this.mcpResourceUris = mcpResourceUris;
  }

  hasTool(name: string): boolean {
    if (this.outer && !this.outer.hasTool(name)) return false;
    return this.named.has(name) || (this.matchesGlob ??= globMatcher(this.globs))(name);
  }

  /**
   * The URIs of a server that can be read. Naming its `read_resource` tool in full opens them all
   * to that tool; a glob that happens to match the tool does not.
   */
  readable(server: string, throughTool?: string): Readable {
    const outer = this.outer?.readable(server, throughTool);
    if (throughTool !== undefined && this.named.has(throughTool)) return outer;
    const entries = this.mcpResourceUris.map(splitEntry).filter((entry) => entry.server === server);
    return new Set(entries.map(({ uri }) => uri).filter((uri) => outer?.has(uri) ?? true));
  }

  restrict(tool: CatalogTool): ScopedTool {
    if (tool.kind !== 'resource') return tool;
    return { ...tool, readable: this.readable(tool.source.server.name, tool.name) };
  }
}
