import { Injectable } from '@nestjs/common';
import type { McpCaller } from '../../core/common/caller';
import { entryOf } from '../../core/common/collections';
import type { Catalog } from '../../remote/catalog/catalog';
import { Catalogs } from '../../remote/catalog/catalogs';
import type { Restriction } from './restriction';
import { Restrictions } from './restrictions';
import { ToolView } from './tool-view';
import type { McpToolsetRef } from './toolset';

/** The catalog as a caller may see it, within its restriction. Checks no role. */
@Injectable()
export class ToolViews {
  private readonly views = new WeakMap<Catalog, WeakMap<Restriction, Promise<ToolView>>>();

  constructor(
    private readonly catalogs: Catalogs,
    private readonly restrictions: Restrictions,
  ) {}

  /** Returns the same object until the catalog or the stored toolset changes, so it can be a cache key. */
  async of(caller: McpCaller, toolset?: McpToolsetRef): Promise<ToolView> {
    return this.within(caller, await this.restrictions.of(caller, toolset));
  }

  /** Like `of`, but a toolset that is asked for is refused unless it has every tool that it names. */
  async complete(caller: McpCaller, toolset?: McpToolsetRef): Promise<ToolView> {
    const view = await this.of(caller, toolset);
    return toolset === undefined ? view : view.requireComplete();
  }

  async within(caller: McpCaller, restriction: Restriction): Promise<ToolView> {
    const catalog = await this.catalogs.of(caller);
    const views = entryOf(this.views, catalog, () => new WeakMap());
    return entryOf(views, restriction, () => ToolView.of(catalog, restriction));
  }
}
