import { McpCatalogError } from '../../../core/common/errors';
import { withoutEndpointSecrets } from '../../servers/endpoint-masks';
import type { Server } from '../../servers/server.entity';

/**
 * A handler for a rejection. OAuth's addresses are often made from the endpoint, so a message that
 * names one, or quotes an issuer, may repeat a token in the endpoint's path.
 */
export function rethrowMasked({ definition: { endpoint } }: Server): (error: unknown) => never {
  return (error) => {
    if (error instanceof McpCatalogError) {
      error.message = withoutEndpointSecrets(error.message, endpoint);
      error.stack &&= withoutEndpointSecrets(error.stack, endpoint);
    }
    throw error;
  };
}
