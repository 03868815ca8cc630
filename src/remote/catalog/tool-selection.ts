import { entryOf } from '../../core/common/collections';
import { globMatcher, isGlob } from '../../core/common/globs';
import { excerpt } from '../../core/common/text';
import type { Server } from '../../registry/servers/server.entity';
import { isInstructions } from './instructions-entry';
import { READ_RESOURCE } from './read-resource-tool';
import type { ToolOutline } from './tool-list';
import { toolNamer } from './tool-names';

const MAX_NAMED_ENTRIES = 10;

/**
 * The tools that a server's filters and then the cap let in, with warnings of entries that match
 * nothing and of tools that the cap dropped. `admits` also answers for `read_resource`.
 * `tracked` is all that is audited and pinned: those tools, and the server's instructions.
 */
export function selectTools<Tool extends ToolOutline>(
  server: Server,
  entries: readonly Tool[],
  maxTools: number,
) {
  const listed = entries.filter((entry) => !isInstructions(entry));
  const instructions = entries.findLast(isInstructions);
  const { admits, warnings } = toolFilter(server, listed);
  const selected = listed.filter((tool) => admits(tool.definition.name));
  const dropped = selected.splice(maxTools).length;
  if (dropped > 0) {
    warnings.push(
      `The server offers ${maxTools + dropped} tools, and only the first ${maxTools} are used. Choose among them with allowedTools, or raise maxToolsPerServer.`,
    );
  }
  const tracked = instructions ? [...selected, instructions] : selected;
  return { selected, instructions, tracked, warnings, admits };
}

function toolFilter({ name, definition }: Server, listed: readonly ToolOutline[]) {
  const { allowedTools, blockedTools } = definition;
  const warnings: string[] = [];
  if (!allowedTools && blockedTools.length === 0) return { admits: () => true, warnings };

  const tools = new ToolLookup(name, listed);
  const resolve = (field: string, entries: string[], find: (entry: string) => string[]) => {
    const found = new Set<string>();
    const unmatched = entries.filter((entry) => {
      const matching = find(entry);
      for (const tool of matching) found.add(tool);
      return matching.length === 0;
    });
    if (unmatched.length > 0) warnings.push(unmatchedWarning(field, unmatched, name));
    return found;
  };
  const allowed = allowedTools && resolve('allowedTools', allowedTools, tools.allowedBy);
  const blocked = resolve('blockedTools', blockedTools, tools.blockedBy);
  return { admits: (tool: string) => (allowed?.has(tool) ?? true) && !blocked.has(tool), warnings };
}

/**
 * Finds the tools that an entry of `allowedTools` or `blockedTools` means. An entry that starts
 * with `{server}_` may be the server's own name for a tool, or the tool's name in the catalog.
 * `allowedTools` takes the narrower reading, and `blockedTools` takes both.
 */
class ToolLookup {
  private readonly prefix: string;
  private readonly own: NameIndex;
  private readonly inCatalog: NameIndex;
  private readonly usesPrefixItself: boolean;

  constructor(server: string, listed: readonly ToolOutline[]) {
    const originals = listed.map((tool) => tool.definition.name);
    const tools = [...originals, READ_RESOURCE.definition.name];
    this.prefix = `${server.toLowerCase()}_`;
    this.own = new NameIndex(tools, (tool) => tool);
    this.inCatalog = new NameIndex(tools, toolNamer(server, originals));
    this.usesPrefixItself = originals.some((tool) => this.hasPrefix(tool));
  }

  readonly allowedBy = (entry: string): string[] => {
    const own = this.own.find(entry);
    // Every catalog name starts with the prefix, so a glob over those could let in any tool.
    if (isGlob(entry)) return own;
    if (own.length > 0) return own.includes(entry) ? [entry] : own;
    // Among a server's own `jira_get` and `jira_put`, `jira_delete` does not mean its `delete`.
    const copied = this.inCatalog
      .find(entry)
      .filter((tool) => !this.usesPrefixItself || this.hasPrefix(tool));
    const bare = entry.slice(this.prefix.length);
    return copied.includes(bare) ? [bare] : copied;
  };

  readonly blockedBy = (entry: string): string[] => {
    const own = this.own.find(entry);
    if (!this.hasPrefix(entry)) return own;
    const bare = entry.slice(this.prefix.length);
    return [...own, ...this.own.find(bare), ...this.inCatalog.find(entry)];
  };

  private hasPrefix(name: string): boolean {
    return name.toLowerCase().startsWith(this.prefix);
  }
}

/** Tools by one of their names, in any letter case. */
class NameIndex {
  private readonly byName = new Map<string, string[]>();

  constructor(tools: string[], nameOf: (tool: string) => string) {
    for (const tool of tools) entryOf(this.byName, nameOf(tool).toLowerCase(), () => []).push(tool);
  }

  find(entry: string): string[] {
    const pattern = entry.toLowerCase();
    if (!isGlob(pattern)) return this.byName.get(pattern) ?? [];
    const matches = globMatcher([pattern]);
    const found: string[] = [];
    for (const [name, tools] of this.byName) if (matches(name)) found.push(...tools);
    return found;
  }
}

function unmatchedWarning(field: string, entries: string[], server: string): string {
  const named = entries.slice(0, MAX_NAMED_ENTRIES).map((entry) => `"${excerpt(entry, 80)}"`);
  const more = entries.length > named.length ? ` and ${entries.length - named.length} more` : '';
  return `No tool matches ${named.join(', ')}${more} in ${field}. Entries are the server's own names for its tools, without the "${server}_" that the catalog adds.`;
}
