import { globMatcher, isGlob } from '../../core/common/globs';
import { appUrisOf } from '../../remote/catalog/app-tools';
import type { CatalogServer } from '../../remote/catalog/catalog-tool';
import { isToolName } from '../../remote/catalog/tool-names';
import { type Readable, isReadable } from '../../remote/resources/readable';
import { splitEntry } from '../../remote/resources/resource-entries';
import type { McpToolsetDefinition } from './toolset';

/**
 * What a request may reach. Every request has one: a caller with no toolset gets `UNRESTRICTED`,
 * so that a restriction which was forgotten is a type error and never an open door.
 */
export interface Restriction {
  /** The tools that a toolset names in full, without wildcards. */
  readonly namedTools: ReadonlySet<string>;
  readonly mcpResourceUris: string[];
  readonly allowsPrompts: boolean;
  allowsTool(name: string): boolean;
  /** The server's resources that may be read directly, or through the `read_resource` tool named. */
  readable(server: string, throughTool?: string): Readable;
}

export const UNRESTRICTED: Restriction = {
  namedTools: new Set(),
  mcpResourceUris: [],
  allowsPrompts: true,
  allowsTool: () => true,
  readable: () => 'all',
};

/** What a toolset leaves of an outer restriction. */
export class ToolsetRestriction implements Restriction {
  readonly namedTools: ReadonlySet<string>;
  readonly mcpResourceUris: string[];
  /** A toolset names no prompts, and a prompt may embed any resource. */
  readonly allowsPrompts = false;
  private readonly globs: string[];
  private matchesGlob?: (name: string) => boolean;

  constructor(
    { tools = [], mcpResourceUris = [] }: McpToolsetDefinition,
    private readonly outer: Restriction,
  ) {
    this.namedTools = new Set(tools.filter((tool) => !isGlob(tool)));
    this.globs = tools.filter(isGlob);
    this.mcpResourceUris = mcpResourceUris;
  }

  allowsTool(name: string): boolean {
    if (!isToolName(name) || !this.outer.allowsTool(name)) return false;
    return this.namedTools.has(name) || (this.matchesGlob ??= globMatcher(this.globs))(name);
  }

  /** Naming `read_resource` in full opens every resource to that tool. A glob that matches it does not. */
  readable(server: string, throughTool?: string): Readable {
    const outer = this.outer.readable(server, throughTool);
    if (throughTool !== undefined && this.namedTools.has(throughTool)) return outer;
    const entries = this.mcpResourceUris.map(splitEntry).filter((entry) => entry.server === server);
    return new Set(entries.map(({ uri }) => uri).filter((uri) => isReadable(outer, uri)));
  }
}

/** What may be read directly. A tool that is allowed brings the page of its MCP App with it. */
export function readableWithApps(
  restriction: Restriction,
  server: string,
  source: CatalogServer | undefined,
): Readable {
  const readable = restriction.readable(server);
  if (readable === 'all' || !source) return readable;
  const pages = source.tools.filter(({ name }) => restriction.allowsTool(name)).flatMap(appUrisOf);
  return new Set([...readable, ...pages]);
}
