import type { JsonObject } from '../../common/json/json';
import document from './openapi.json';

/** The route prefix with which the stored document is written. */
const DEFAULT_PREFIX = '/mcp';

/** What the standalone server's document has beyond the module's. */
export interface OpenApiAdditions {
  security: object[];
  paths: Record<string, object>;
  components: { securitySchemes: object; schemas: object };
}

/** The stored document, with its addresses moved to where this app serves the routes. */
export function servedDocument(prefix: string, additions?: OpenApiAdditions): JsonObject {
  const paths = Object.entries<object>({ ...document.paths, ...additions?.paths }).map(
    ([path, item]) => [
      // The paths below `/.well-known` have the prefix in their middle.
      path.replace(`${DEFAULT_PREFIX}/gateway`, () => `${prefix}/gateway`),
      isBesideApi(item) ? { ...item, servers: [{ url: prefix }] } : item,
    ],
  );
  const { securitySchemes, responses, schemas } = document.components;
  return {
    ...document,
    servers: [{ url: `${prefix}/api` }],
    security: additions?.security ?? document.security,
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: { ...securitySchemes, ...additions?.components.securitySchemes },
      responses,
      schemas: { ...schemas, ...additions?.components.schemas },
    },
  };
}

/** Whether a path is below the route prefix but not below `api`, as the gateway's are. */
function isBesideApi({ servers }: { servers?: { url: string }[] }): boolean {
  return servers?.[0]?.url === DEFAULT_PREFIX;
}
