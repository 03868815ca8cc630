import { Injectable } from '@nestjs/common';
import { SECOND } from '../../../../core/common/duration';
import { McpCatalogError, misconfigured } from '../../../../core/common/errors';
import { isObject } from '../../../../core/common/json/json';
import { excerpt } from '../../../../core/common/text';
import { AddressGuard } from '../../../../core/outbound/address-guard';
import { OutboundHttp } from '../../../../core/outbound/outbound-http';

/** The longest that one OAuth request may take. `connectionTimeout` applies if it is shorter. */
export const OAUTH_REQUEST_TIMEOUT = 15 * SECOND;

const MAX_RETRY_AFTER_SECONDS = 60;

/** What firewalls and filters for bots answer. */
const BLOCKED = [401, 403, 406, 418, 451];

/** Sends the requests for OAuth metadata and to authorization servers. It never adds a server's own headers. */
@Injectable()
export class OAuthHttp {
  constructor(
    private readonly http: OutboundHttp,
    private readonly guard: AddressGuard,
  ) {}

  /** Metadata gets the same check as tokens, since it says where they go. */
  requireSecure(address: string | URL): URL {
    const url = URL.canParse(String(address)) ? new URL(address) : undefined;
    if (url && /^https?:$/.test(url.protocol) && this.guard.mayCarryCredentials(url)) return url;
    throw misconfigured(
      `The server's OAuth metadata names "${shown(address)}", which is neither ` +
        'an https URL nor an http URL in allowedPrivateHosts.',
    );
  }

  /** Throws `server_unreachable` for a temporary failure, so that no caller mistakes it for a refusal. */
  readonly fetch = async (address: string | URL, init?: RequestInit): Promise<Response> => {
    const url = this.requireSecure(address);
    const signal = init?.signal ?? AbortSignal.timeout(OAUTH_REQUEST_TIMEOUT);
    const response = await this.http.fetch(url, { ...init, signal });
    const { status, headers } = response;
    if (status < 500 && status !== 408 && status !== 429) return response;
    const retryAfter = Math.min(Number(headers.get('retry-after')), MAX_RETRY_AFTER_SECONDS);
    throw new McpCatalogError(
      'server_unreachable',
      `${url.origin} answered an OAuth request with HTTP ${status}. Try again shortly.`,
      retryAfter > 0 ? { retryAfter } : {},
    );
  };

  /** Drops the fields that are null or empty, for any of which the SDK refuses a whole document. */
  readonly fetchForSdk = async (address: string | URL, init?: RequestInit): Promise<Response> => {
    const response = await this.fetch(address, init);
    if (!response.ok) return response;
    const document = await jsonOf(response);
    const fields = isObject(document) ? Object.entries(document) : [];
    return Response.json(Object.fromEntries(fields.filter(([, value]) => (value ?? '') !== '')));
  };
}

/** An address from a server, fit for a message. Its query may echo one of our secrets. */
export function shown(address: string | URL): string {
  return excerpt(String(address).replace(/\?.*/s, ''), 200);
}

/** Describes an answer that keeps a document from us, and so does not show that there is none. */
export function obstacleOf(address: string | URL, { status }: Response): string | undefined {
  const request = `The request for ${shown(address)}`;
  if (status >= 300 && status < 400)
    return `${request} was redirected with HTTP ${status}, which is not followed.`;
  if (!BLOCKED.includes(status)) return undefined;
  return `${request} was blocked with HTTP ${status}. Check for a firewall, a proxy or a login in front of it.`;
}

/** Undefined if the body is not JSON. */
export function jsonOf(response: Response): Promise<unknown> {
  return response.json().catch(() => undefined);
}
