import { McpCatalogError } from '../../core/common/errors';
import { checkTools } from '../catalog/tool-checks';
import { toolList } from '../catalog/tool-list.repository';
import type { Connection } from '../connections/connection';
import type { Finding } from './listing-transition';

/** Asks a server for its tools. A failure is a finding like any other, not an error. */
export async function findTools(discover: Connection['discover']): Promise<Finding> {
  try {
    const { items, profile, warnings } = await discover();
    const checked = checkTools(items);
    return { list: toolList(checked.tools), profile, warnings: [...warnings, ...checked.warnings] };
  } catch (error) {
    if (error instanceof McpCatalogError && error.code !== 'unavailable') return { error };
    throw error;
  }
}
