import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { McpCatalogError } from '../common/errors';
import { Settings } from '../options/settings';
import { type HttpRequest, rawRequest } from './platform';

/**
 * A host may sign callers in by cookie, which a browser also sends for other sites' pages. So a
 * browser may change things only from this origin or an allowed one. Other clients send neither
 * header.
 */
@Injectable()
export class SameSiteGuard implements CanActivate {
  constructor(private readonly settings: Settings) {}

  canActivate(context: ExecutionContext): boolean {
    const { method, headers } = rawRequest(context.switchToHttp().getRequest<HttpRequest>());
    const { origin, host, 'sec-fetch-site': site } = headers;
    if (method === 'GET' || method === 'HEAD') return true;

    const isOwn = site
      ? site === 'same-origin' || site === 'none'
      : origin === undefined || (URL.canParse(origin) && new URL(origin).host === host);
    if (isOwn || this.settings.allowedOrigins.includes(origin ?? '')) return true;
    throw new McpCatalogError(
      'cross_site_request',
      'A page on another site sent this request. If that site is yours, add it to allowedOrigins.',
    );
  }
}
