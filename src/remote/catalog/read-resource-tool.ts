import { deepFreeze } from '../../core/common/json/json';
import { listedTool } from './tool-checks';

/** Added, as `{server}_read_resource`, to each server that has resources. */
export const READ_RESOURCE = deepFreeze(
  listedTool({
    name: 'read_resource',
    description:
      "Reads one of this server's resources. Without a uri, lists the resources and URI templates that can be read.",
    inputSchema: {
      type: 'object',
      properties: { uri: { type: 'string', description: 'The URI of the resource.' } },
      additionalProperties: false,
    },
  }),
);
