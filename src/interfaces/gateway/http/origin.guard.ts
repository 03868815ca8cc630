import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../../core/common/errors';
import { type HttpRequest, rawRequest } from '../../../core/http/platform';
import { Settings } from '../../../core/options/settings';
import { PublicAddress } from './public-address';

const LOOPBACK_ADDRESS = /^(::1$|(::ffff:)?127\.)/;
const LOOPBACK_NAME = /^(([\w-]+\.)*localhost|127(\.\d{1,3}){3}|\[::1\])$/;

/**
 * Refuses requests from other sites' pages, including DNS rebinding, where an attacker points their
 * own name at this machine.
 */
@Injectable()
export class OriginGuard implements CanActivate {
  constructor(
    private readonly settings: Settings,
    private readonly address: PublicAddress,
  ) {}

  canActivate(context: ExecutionContext): boolean {
    const { headers, socket } = rawRequest(context.switchToHttp().getRequest<HttpRequest>());
    const host = String(headers.host ?? headers[':authority']).toLowerCase();
    const onLoopback = LOOPBACK_ADDRESS.test(socket.localAddress ?? '');
    const mustBeKnown = onLoopback || this.settings.allowedHosts.length > 0;
    if (mustBeKnown && !this.knows(host, onLoopback)) {
      throw new McpCatalogError(
        'cross_site_request',
        'The gateway does not answer to this Host. If the name is yours, as it is behind a reverse proxy, add it to allowedHosts.',
      );
    }
    if (headers.origin === undefined || this.trusts(headers.origin, host)) return true;
    throw new McpCatalogError(
      'cross_site_request',
      'The gateway does not answer to this Origin. If that site is yours, add it to allowedOrigins.',
    );
  }

  /**
   * Whether the Host header is one of our names. `X-Forwarded-*` is ignored, because a
   * DNS-rebinding page can set those headers itself.
   */
  private knows(host: string, orLoopback: boolean): boolean {
    const { allowedHosts } = this.settings;
    const name = host.replace(/:\d+$/, '');
    return (
      (orLoopback && LOOPBACK_NAME.test(name)) ||
      allowedHosts.includes(name) ||
      allowedHosts.includes(host) ||
      name === this.address.configured?.hostname
    );
  }

  /**
   * Whether a page of this origin may call. Matching the Host is not enough, since a DNS-rebinding
   * page does too. It must also use HTTPS or one of our names.
   */
  private trusts(origin: string, host: string): boolean {
    return (
      this.settings.allowedOrigins.includes(origin) ||
      origin === this.address.configured?.origin ||
      origin === `https://${host}` ||
      (origin === `http://${host}` && this.knows(host, true))
    );
  }
}
