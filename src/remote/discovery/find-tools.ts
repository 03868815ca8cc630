import { McpCatalogError } from '../../core/common/errors';
import { checkTools } from '../catalog/tool-checks';
import { toolList } from '../catalog/tool-list.repository';
import type { Connection } from '../connections/connection';
import type { ListingResult } from './listing-transition';
import type { VersionSets } from './version-sets';

/** Asks a server for its tools. The server's failure is returned as a result, and not thrown. */
export async function findTools(
  discover: Connection['discover'],
  versionSets?: VersionSets,
): Promise<ListingResult> {
  try {
    const { items, profile, warnings, remember } = await discover();
    const checked = checkTools(items);
    const list = toolList(checked.tools);
    if (versionSets) remember(versionSets.of(list));
    return { list, profile, warnings: [...warnings, ...checked.warnings] };
  } catch (error) {
    if (error instanceof McpCatalogError && error.code !== 'unavailable') return { error };
    throw error;
  }
}
