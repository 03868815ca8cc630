import { invalidOptions } from '../common/errors';
import { hostOf, isListed, parseAllowedHost, portOf } from './address-rules';

/** Says whether a URL is reached directly although there is a proxy. */
export type Bypass = (url: URL) => boolean;

/** Reads one entry of `noProxy` as curl reads `NO_PROXY`. Undefined if it is malformed. */
function parseBypass(entry: string): Bypass | undefined {
  if (entry === '*') return () => true;
  const listed = parseAllowedHost(entry.replace(/^\*?\./, ''));
  if (!listed) return undefined;
  return (url) => {
    const host = hostOf(url);
    const isBelow = 'name' in listed && host.endsWith(`.${listed.name}`);
    return isListed([listed], isBelow ? listed.name : host, portOf(url));
  };
}

/** Reads the `noProxy` option. Throws if an entry is malformed. */
export function bypassOf(entries: readonly string[]): Bypass {
  const rules = entries.map((entry) => {
    const rule = parseBypass(entry);
    if (rule) return rule;
    throw invalidOptions(
      `noProxy has "${entry}", which is not a host, a domain, either with a port, a CIDR range or *.`,
    );
  });
  return (url) => rules.some((rule) => rule(url));
}
