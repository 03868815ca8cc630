import type { ToolView } from '../../../calls/restrictions/tool-view';
import { entryOf } from '../../../core/common/collections';
import type { JsonObject } from '../../../core/common/json/json';
import { hasApp, isForApp, isForModel, uiOf } from '../../../remote/catalog/app-tools';
import type { CatalogServer, CatalogTool } from '../../../remote/catalog/catalog-tool';
import type { UrlTarget } from './url-target';

/** What one gateway URL serves for MCP Apps. */
export interface ServedApps {
  /** The servers that have an app. */
  servers: ReadonlySet<CatalogServer>;
  /** False if no app may call any tool, since it could call those of another app's server too. */
  mayCall: boolean;
  /** The tools that a client which shows apps has beside the model's, by the name that an app calls. */
  tools: ReadonlyMap<string, CatalogTool>;
  /** The names that an app cannot call, since several servers have an app and the call could be meant for any of them. */
  unclearNames: ReadonlySet<string>;
}

/**
 * An app calls tools by its server's own names, and does not say which server that is. So where
 * names are prefixed, the tools of a server with an app have their own names too, if those are clear.
 */
export function servedApps(
  named: (readonly [string, CatalogTool])[],
  { catalog }: ToolView,
  { server, sharesApps }: UrlTarget,
): ServedApps {
  const servers = new Set(named.flatMap(([, tool]) => (hasApp(tool) && tool.source) || []));
  const forApps = named.filter(([, tool]) => isForApp(tool));
  const tools = new Map(forApps.filter(([, tool]) => !isForModel(tool)));
  const unclearNames = new Set<string>();
  if (server) return { servers, mayCall: true, tools, unclearNames };
  if (servers.size > 1 && !sharesApps) {
    for (const [name, { source, definition }] of forApps)
      if (source && servers.has(source)) unclearNames.add(name).add(definition.name);
    return { servers, mayCall: false, tools: new Map(), unclearNames };
  }

  // A tool that is blocked or held counts too, or its app's calls would go to another server.
  const owners = new Map<string, CatalogServer>();
  for (const source of servers) {
    for (const {
      definition: { name },
    } of source.listed ?? []) {
      if (entryOf(owners, name, () => source) !== source) unclearNames.add(name);
    }
  }
  for (const [, tool] of forApps) {
    const { name } = tool.definition;
    if (tool.kind !== 'remote' || !servers.has(tool.source) || unclearNames.has(name)) continue;
    if (!catalog.find(catalog.ownName(name))) tools.set(name, tool);
  }
  return { servers, mayCall: true, tools, unclearNames };
}

/** A tool's `_meta`, which tells a client to let only the model, or only apps, call it. */
export function visibleOnlyTo(audience: 'model' | 'app', meta: JsonObject = {}): JsonObject {
  return { ...meta, ui: { ...uiOf(meta), visibility: [audience] } };
}
