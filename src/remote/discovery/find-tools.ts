import { McpCatalogError } from '../../core/common/errors';
import { withInstructions } from '../catalog/instructions-entry';
import { checkTools } from '../catalog/tool-checks';
import type { Connection } from '../connections/connection';
import type { ListingResult } from './listing-transition';
import type { VersionSets } from './version-sets';

/**
 * Asks a server for its tools, which count against the tenant's memory until `use` has finished.
 * The server's failure is passed as a result, and not thrown.
 */
export async function findTools<Outcome>(
  discover: Connection['discover'],
  use: (result: ListingResult) => Promise<Outcome>,
  versionSets?: VersionSets,
): Promise<Outcome> {
  let found;
  try {
    found = await discover();
  } catch (error) {
    if (error instanceof McpCatalogError && error.code !== 'unavailable') return use({ error });
    throw error;
  }
  const { items, profile, instructions, warnings, remember, memory } = found;
  return memory.keepDuring(async (turns) => {
    const tools = await checkTools(items.splice(0), turns);
    const { list, bytes, ...checked } = instructions
      ? withInstructions(tools, instructions.text)
      : tools;
    if (instructions?.warning) warnings.push(instructions.warning);
    if (versionSets) remember(versionSets.of(list));
    const cost = memory.size;
    return use({ list, bytes, cost, profile, warnings: [...warnings, ...checked.warnings] });
  });
}
