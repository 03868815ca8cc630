import { Injectable } from '@nestjs/common';
import type { Catalog } from '../../remote/catalog/catalog';
import { Catalogs } from '../../remote/catalog/catalogs';
import { isToolName } from '../../remote/catalog/tool-names';
import type { McpCaller } from '../../core/common/caller';
import { entryOf } from '../../core/common/collections';
import { McpCatalogError } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import type { Scope, ScopedTool } from './restriction';
import { Scopes } from './restrictions';
import { ToolView } from './tool-view';
import type { McpToolsetRef } from './toolset';

/** The catalog as a caller may see it, confinement included. Checks no role. */
@Injectable()
export class ToolViews {
  /** By scope, or by the catalog itself for the whole of it. */
  private readonly views = new WeakMap<Catalog, WeakMap<Scope | Catalog, Promise<ToolView>>>();

  constructor(
    private readonly catalogs: Catalogs,
    private readonly scopes: Scopes,
  ) {}

  /** The same object until the catalog or the stored toolset changes, so work on it can be kept. */
  async of(caller: McpCaller, toolset?: McpToolsetRef): Promise<ToolView> {
    return this.within(caller, await this.scopes.of(caller, toolset));
  }

  /** Like `of`, but a toolset that is asked for is refused unless it has every tool that it names. */
  async complete(caller: McpCaller, toolset?: McpToolsetRef): Promise<ToolView> {
    const view = await this.of(caller, toolset);
    return toolset === undefined ? view : view.requireComplete();
  }

  async within(caller: McpCaller, scope?: Scope): Promise<ToolView> {
    const catalog = await this.catalogs.of(caller);
    const views = entryOf(this.views, catalog, () => new WeakMap());
    return entryOf(views, scope ?? catalog, () => ToolView.of(catalog, scope));
  }

  /** The answer for a tool outside the toolset is the same whether or not it exists. */
  async require(caller: McpCaller, name: string, toolset?: McpToolsetRef): Promise<ScopedTool> {
    const isFree = toolset === undefined && caller.toolset === undefined;
    const scope = isFree ? undefined : await this.scopes.of(caller, toolset);
    if (scope && !(isToolName(name) && scope.hasTool(name))) {
      const message = `There is no tool named "${excerpt(String(name), 64)}" in the toolset.`;
      throw new McpCatalogError('tool_not_found', message);
    }
    const tool = (await this.catalogs.of(caller)).require(name);
    return scope ? scope.restrict(tool) : tool;
  }
}
