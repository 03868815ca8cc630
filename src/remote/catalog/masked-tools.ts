import { contentHash, deepFreeze } from '../../core/common/json/json';
import { scrubJson } from '../../core/common/scrub';
import { endpointCredentials } from '../../registry/servers/endpoint-masks';
import type { Server } from '../../registry/servers/server.entity';
import type { ListedTool } from './tool-checks';

export interface MaskedTool extends ListedTool {
  /** The hash of the definition as it is shown, if that differs from the one that was listed. */
  maskedHash?: string;
}

/**
 * Returns a function that hides the endpoint's token where a tool's definition repeats it. The
 * version stays that of the listed definition, since pins and allow rules are bound to it. Never
 * store the result in a tool list: other tenants' servers may share that list.
 */
export function toolMasker({ definition }: Server): (tool: ListedTool) => MaskedTool {
  const tokens = endpointCredentials(definition.endpoint);
  return (tool) => {
    const scrubbed = scrubJson(tool.definition, tokens);
    if (scrubbed === tool.definition) return tool;
    // The name is what a call is sent with.
    const masked = deepFreeze({ ...scrubbed, name: tool.definition.name });
    return { definition: masked, version: tool.version, maskedHash: contentHash(masked) };
  };
}
