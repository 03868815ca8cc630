import type { JsonObject } from '../../common/json/json';
import { RoutePrefix } from '../../tenancy/route-prefix';
import { McpController, Route } from '../route';
import document from './openapi.json';

@McpController('openapi.json')
export class OpenApiController {
  constructor(private readonly prefix: RoutePrefix) {}

  /** Get this API's description, in OpenAPI 3.1. */
  @Route('GET', '', 'reader')
  get(): JsonObject {
    return { ...document, servers: [{ url: `${this.prefix.path}/api` }] };
  }
}
