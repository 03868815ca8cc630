import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { Injectable } from '@nestjs/common';
import { invalidOptions, misconfigured } from '../common/errors';
import { Settings } from '../options/settings';
import {
  type AllowedHost,
  hostOf,
  isListed,
  isLocalName,
  isPublic,
  parseAddress,
  parseAllowedHost,
  portOf,
} from './address-rules';

const PRIVATE = 'points at a private address; add it to allowedPrivateHosts';

/** Keeps tenants' requests away from this machine and its network. */
@Injectable()
export class AddressGuard {
  private readonly allowed: AllowedHost[];
  private readonly lookups = new Map<string, Promise<LookupAddress[]>>();

  constructor(settings: Settings) {
    this.allowed = settings.allowedPrivateHosts.map((entry) => {
      const allowed = parseAllowedHost(entry);
      if (allowed) return allowed;
      throw invalidOptions(
        `allowedPrivateHosts has "${entry}", which is not a host, a host and port, or a CIDR range.`,
      );
    });
  }

  /**
   * Checks what can be checked without DNS. A problem is worded to follow a field's name in an
   * error message.
   */
  problemWith(url: URL): string | undefined {
    const host = hostOf(url);
    const address = parseAddress(host);
    const isPrivate = address ? !isPublic(address) : isLocalName(host);
    return isPrivate && !this.isAllowed(url) ? PRIVATE : undefined;
  }

  mayCarryCredentials(url: URL): boolean {
    return url.protocol === 'https:' || this.isAllowed(url);
  }

  /** Whether `allowedPrivateHosts` covers the URL's host as it is written. */
  isAllowed(url: URL): boolean {
    const host = hostOf(url);
    const spellings = host === 'localhost' ? [host, '127.0.0.1', '::1'] : [host];
    return spellings.some((spelling) => isListed(this.allowed, spelling, portOf(url)));
  }

  /**
   * Resolves a host and checks its addresses. Connect only to the addresses that this returns,
   * since a second look-up could give others.
   */
  async resolve(url: URL): Promise<[LookupAddress, ...LookupAddress[]]> {
    const host = hostOf(url);
    const port = portOf(url);
    const found = await this.lookUp(host);
    const [first, ...others] = isListed(this.allowed, host, port)
      ? found
      : found.filter(({ address }) => this.permits(address, port));
    if (first) return [first, ...others];
    throw misconfigured(`${url.host} ${PRIVATE}.`);
  }

  /**
   * Concurrent look-ups of one name are merged, because Node resolves names on a small thread pool
   * that one slow name could fill.
   */
  private lookUp(host: string): Promise<LookupAddress[]> {
    const found =
      this.lookups.get(host) ??
      lookup(host, { all: true }).finally(() => this.lookups.delete(host));
    this.lookups.set(host, found);
    return found;
  }

  private permits(host: string, port: number): boolean {
    const address = parseAddress(host);
    return (address !== undefined && isPublic(address)) || isListed(this.allowed, host, port);
  }
}
