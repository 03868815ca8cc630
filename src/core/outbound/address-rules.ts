import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** One entry of `allowedPrivateHosts`. Without a port it allows every port. */
export type AllowedHost = { port?: number } & ({ name: string } | { range: [Address, number] });

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
const HOST_AND_PORT = /^(\[[\da-f:.]+\]|[^\s:/?#@[\]\\*]+)(?::(\d{1,5}))?$/i;

/** A URL's host as DNS and sockets take it: no brackets and no final dot. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$|\.$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
}

/** The address that packets end up at, or undefined for a name. */
export function parseAddress(host: string): Address | undefined {
  if (!ipaddr.isValid(host)) return undefined;
  const address = ipaddr.process(host);
  if (address instanceof ipaddr.IPv4) return address;
  const bytes = address.toByteArray();
  if (address.match(NAT64)) return new ipaddr.IPv4(bytes.slice(12));
  if (address.range() === '6to4') return new ipaddr.IPv4(bytes.slice(2, 6));
  return address;
}

/** Only ordinary unicast is public, so a range that is reserved later is refused too. */
export function isPublic(address: Address): boolean {
  return (
    address.range() === 'unicast' &&
    (address instanceof ipaddr.IPv4 || address.match(GLOBAL_UNICAST))
  );
}

export function isLocalName(host: string): boolean {
  return host === 'localhost' || host.endsWith('.localhost');
}

/** Undefined for an entry that is not a host, a host and port, or a CIDR range. */
export function parseAllowedHost(entry: string): AllowedHost | undefined {
  if (ipaddr.isValidCIDR(entry)) return { range: ipaddr.parseCIDR(entry) };

  const [, written, portText] =
    HOST_AND_PORT.exec(ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry) ?? [];
  const port = portText === undefined ? undefined : Number(portText);
  if (!written || port === 0 || !URL.canParse(`http://${written}:${port ?? 80}`)) return undefined;

  // Through URL, so that an entry is spelled as the endpoints that it is compared with.
  const name = hostOf(new URL(`http://${written}`));
  const address = parseAddress(name);
  return address ? { range: [address, address.toByteArray().length * 8], port } : { name, port };
}

/** Whether an entry covers this name or address. */
export function isListed(allowed: AllowedHost[], host: string, port: number): boolean {
  const address = parseAddress(host);
  return allowed.some((entry) => {
    if ((entry.port ?? port) !== port) return false;
    if ('name' in entry) return entry.name === host;
    return address?.kind() === entry.range[0].kind() && address.match(entry.range);
  });
}
