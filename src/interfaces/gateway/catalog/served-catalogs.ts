import { Injectable } from '@nestjs/common';
import { Restrictions } from '../../../calls/restrictions/restrictions';
import type { ToolView } from '../../../calls/restrictions/tool-view';
import { ToolViews } from '../../../calls/restrictions/tool-views';
import type { ToolFormat } from '../../../calls/tools/tool-formats';
import type { McpCaller } from '../../../core/common/caller';
import { noSuch } from '../../../core/common/errors';
import { type JsonObject, contentHash } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import {
  type CatalogServer,
  type CatalogTool,
  serverNameOf,
} from '../../../remote/catalog/catalog-tool';
import { toolForModel } from '../../../remote/catalog/models/model-names';
import { schemaForModel } from '../../../remote/catalog/models/model-schema';
import { SchemaChecks } from '../../../remote/catalog/schemas/schema-checks';
import { isAnyReadable } from '../../../remote/resources/readable';
import { OutputSchemas } from './output-schemas';
import { strictTool } from './strict-shapes';
import type { UrlTarget } from './url-target';

/**
 * The tools and servers that one caller sees at one gateway URL. It is cached until the catalog or
 * the toolset changes.
 */
export interface ServedCatalog {
  tenantId: string;
  /** The tools, by the name that each has at this URL. */
  tools: ReadonlyMap<string, CatalogTool>;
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

  async of(caller: McpCaller, { server, format, search }: UrlTarget): Promise<ServedCatalog> {
    const view = await this.views.of(caller);
    const hasAliases = format === 'gemini' && !search;
    const key = `${hasAliases} ${server ?? ''}`;
    const byUrl = this.byView.get(view) ?? new Map<string, ServedCatalog>();
    let served = byUrl.get(key);
    if (!served) {
      served = servedCatalogOf(caller.tenantId, view, server, hasAliases);
      // An unknown server is not cached, or a client could fill the map with made-up names.
      if (!server || served.servers.size > 0) this.byView.set(view, byUrl.set(key, served));
    }
    return served;
  }

  /** A hash that changes whenever the list of tools does. */
  fingerprint(served: ServedCatalog): string {
    return (served.fingerprint ??= contentHash(
      [...served.tools].map(([name, { version }]) => name + version),
    ));
  }

  async list(
    { tenantId, tools }: ServedCatalog,
    { withOutputSchemas, format }: { withOutputSchemas: boolean; format?: ToolFormat },
  ): Promise<JsonObject[]> {
    const listed: JsonObject[] = [];
    const isUsable = this.outputSchemas.forList(tenantId);
    await new TimeSlices().each(tools, ([name, tool]) => {
      const entry: JsonObject = { ...this.definitionOf(tool), name };
      listed.push(entry);
      if (format)
        entry.inputSchema = schemaForModel(
          tool.definition.inputSchema,
          format === 'gemini' ? format : 'any',
        );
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
  { tools, catalog, restriction }: ToolView,
  only: string | undefined,
  hasAliases: boolean,
): ServedCatalog {
  const withTools = new Set(tools.map(serverNameOf));
  const isVisible = (name: string) =>
    (only ?? name) === name && (withTools.has(name) || isAnyReadable(restriction.readable(name)));
  const named = only
    ? tools
        .filter((tool) => tool.kind === 'remote' && serverNameOf(tool) === only)
        .map((tool) => [tool.definition.name, tool] as const)
    : tools.map((tool) => [tool.name, tool] as const);
  return {
    tenantId,
    tools: new Map(hasAliases ? named.map(([name, tool]) => [toolForModel(name), tool]) : named),
    servers: new Map([...catalog.servers].filter(([name]) => isVisible(name))),
    readableUris: restriction.mcpResourceUris,
  };
}
