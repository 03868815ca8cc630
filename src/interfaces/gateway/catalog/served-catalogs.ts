import { Injectable } from '@nestjs/common';
import { Restrictions } from '../../../calls/restrictions/restrictions';
import type { ToolView } from '../../../calls/restrictions/tool-view';
import { ToolViews } from '../../../calls/restrictions/tool-views';

import type { McpCaller } from '../../../core/common/caller';
import { noSuch } from '../../../core/common/errors';
import { type JsonObject, contentHash } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import { isForModel } from '../../../remote/catalog/app-tools';
import {
  type CatalogServer,
  type CatalogTool,
  serverNameOf,
} from '../../../remote/catalog/catalog-tool';
import { toolForModel } from '../../../remote/catalog/models/model-names';
import { ModelSchemas } from '../../../remote/catalog/models/model-schemas';
import { SchemaChecks } from '../../../remote/catalog/schemas/schema-checks';
import { isToolName } from '../../../remote/catalog/tool-names';
import { OutputSchemas } from './output-schemas';
import { type ServedApps, servedApps, visibleOnlyTo } from './served-apps';
import { strictTool } from './strict-shapes';
import { type UrlTarget, withPublicPage } from './url-target';

/**
 * The tools and servers that one caller sees at one gateway URL. It is cached until the catalog or
 * the toolset changes.
 */
export interface ServedCatalog {
  tenantId: string;
  /** The tools for a model, by the name that each has at this URL. */
  tools: ReadonlyMap<string, CatalogTool>;
  /** The names of the tools that no model may call, with the aliases that the call path would take for them. */
  appOnlyNames: ReadonlySet<string>;
  apps: ServedApps;
  servers: ReadonlyMap<string, CatalogServer>;
  /** The resources that a toolset names. */
  readableUris: string[];
  fingerprint?: string;
}

/**
 * Looks up and caches what each gateway URL serves. Whether a call is allowed is decided later, on
 * the call path.
 */
@Injectable()
export class ServedCatalogs {
  private readonly byView = new WeakMap<ToolView, Map<string, ServedCatalog>>();
  /**
   * Repaired tool definitions, by their original. Tenants who use the same server share the
   * originals, so each is repaired once.
   */
  private readonly definitions = new WeakMap<object, JsonObject>();
  private readonly outputSchemas: OutputSchemas;

  constructor(
    private readonly views: ToolViews,
    private readonly restrictions: Restrictions,
    private readonly modelSchemas: ModelSchemas,
    schemas: SchemaChecks,
  ) {
    this.outputSchemas = new OutputSchemas(schemas);
  }

  /** The caller, confined to a toolset that it may see. */
  async confine(caller: McpCaller, name: string): Promise<McpCaller> {
    await this.restrictions.require(caller, name);
    return { ...caller, toolset: name };
  }

  async requireServer(caller: McpCaller, server: string): Promise<void> {
    if ((await this.of(caller, { server, search: false })).servers.size > 0) return;
    throw noSuch('server', server);
  }

  async of(caller: McpCaller, target: UrlTarget): Promise<ServedCatalog> {
    const { server, format, search, sharesApps = false } = target;
    const view = await this.views.of(caller);
    const hasAliases = format === 'gemini' && !search;
    const key = `${hasAliases} ${sharesApps} ${server ?? ''}`;
    const byUrl = this.byView.get(view) ?? new Map<string, ServedCatalog>();
    let served = byUrl.get(key);
    if (!served) {
      served = servedCatalogOf(caller.tenantId, view, target, hasAliases);
      // An unknown server is not cached, or a client could fill the map with made-up names.
      if (!server || served.servers.size > 0) this.byView.set(view, byUrl.set(key, served));
    }
    return served;
  }

  /** A hash that changes whenever the list of tools does. */
  fingerprint(served: ServedCatalog): string {
    return (served.fingerprint ??= contentHash(
      [...served.tools, ...served.apps.tools].map(([name, { version }]) => name + version),
    ));
  }

  async list(
    { tenantId, tools, apps }: ServedCatalog,
    target: UrlTarget,
    { withOutputSchemas, showsApps }: { withOutputSchemas: boolean; showsApps: boolean },
  ): Promise<JsonObject[]> {
    const listed: JsonObject[] = [];
    const isUsable = this.outputSchemas.forList(tenantId);
    const isAmongApps = showsApps && apps.servers.size > 0;
    // Some clients refuse a whole list over one odd name. An app can still call by such a name.
    const forApps = showsApps
      ? [...apps.tools].filter(([name]) => target.server ?? isToolName(name))
      : [];
    await new TimeSlices().each([...tools, ...forApps], ([name, tool]) => {
      const entry: JsonObject = { ...this.definitionOf(tool), name };
      listed.push(entry);
      const { source, definition } = tool;
      const meta =
        definition._meta && withPublicPage(target, source?.server.name, definition._meta);
      if (!tools.has(name)) entry._meta = visibleOnlyTo('app', meta);
      // A client takes the gateway for one server, and would let any app call any tool.
      else if (isAmongApps && !(apps.mayCall && source && apps.servers.has(source)))
        entry._meta = visibleOnlyTo('model', meta);
      else if (meta) entry._meta = meta;
      if (target.format) entry.inputSchema = this.modelSchemas.of(tool, target.format);
      if (!withOutputSchemas) entry.outputSchema = undefined;
      if (!entry.outputSchema) return undefined;
      return isUsable(entry.outputSchema as JsonObject).then((usable) => {
        if (!usable) entry.outputSchema = undefined;
      });
    });
    return listed;
  }

  definitionOf({ definition }: CatalogTool): JsonObject {
    let strict = this.definitions.get(definition);
    if (!strict) this.definitions.set(definition, (strict = strictTool(definition)));
    return strict;
  }
}

function servedCatalogOf(
  tenantId: string,
  view: ToolView,
  target: UrlTarget,
  hasAliases: boolean,
): ServedCatalog {
  const only = target.server;
  const named = only
    ? view.allTools
        .filter((tool) => tool.kind === 'remote' && serverNameOf(tool) === only)
        .map((tool) => [tool.definition.name, tool] as const)
    : view.allTools.map((tool) => [tool.name, tool] as const);
  const forModel = named.filter(([, tool]) => isForModel(tool));
  const servers = view.servers().map((source) => [source.server.name, source] as const);
  return {
    tenantId,
    tools: new Map(
      hasAliases ? forModel.map(([name, tool]) => [toolForModel(name), tool]) : forModel,
    ),
    appOnlyNames: new Set(
      named.flatMap(([name, tool]) => (isForModel(tool) ? [] : [name, toolForModel(name)])),
    ),
    apps: servedApps(named, view, target),
    servers: new Map(servers.filter(([name]) => (only ?? name) === name)),
    readableUris: view.restriction.mcpResourceUris,
  };
}
