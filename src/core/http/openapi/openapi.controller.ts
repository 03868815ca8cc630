import { Inject, Optional } from '@nestjs/common';
import type { JsonObject } from '../../common/json/json';
import { RoutePrefix } from '../../tenancy/route-prefix';
import { McpController, Route } from '../route';
import { type OpenApiAdditions, servedDocument } from './served-document';

/** The standalone server provides it, to describe the routes that only it has. */
export const OPENAPI_ADDITIONS = Symbol('OPENAPI_ADDITIONS');

@McpController('openapi.json')
export class OpenApiController {
  constructor(
    private readonly prefix: RoutePrefix,
    @Optional() @Inject(OPENAPI_ADDITIONS) private readonly additions?: OpenApiAdditions,
  ) {}

  /** Get this API's description, in OpenAPI 3.1. */
  @Route('GET', '', 'reader')
  get(): JsonObject {
    return servedDocument(this.prefix.path, this.additions);
  }
}
