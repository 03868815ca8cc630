import type { JWTVerifyGetKey } from 'jose';
import { Agent, ProxyAgent, fetch } from 'undici';
import { SECOND } from '../../core/common/duration';
import { isObject } from '../../core/common/json/json';
import { USER_AGENT } from '../../core/common/product';
import { withoutSlash } from '../../core/common/text';
import type { Settings } from '../../core/options/settings';
import { bypassOf } from '../../core/outbound/proxy-bypass';

const TIMEOUT = 5 * SECOND;
const MAX_DOCUMENT_BYTES = 2 ** 20;

export interface Issuer {
  /** As the issuer spells it in its tokens. */
  name: string;
  keys: JWTVerifyGetKey;
}

/**
 * Finds an issuer's signing keys. The address guard does not apply: the issuer is the operator's
 * own setting, often on a private network, and allowing it there would open it to every tenant.
 */
export async function discoverIssuer(
  issuer: string,
  { proxy, noProxy }: Pick<Settings, 'proxy' | 'noProxy'>,
): Promise<Issuer> {
  const limits = { maxResponseSize: MAX_DOCUMENT_BYTES };
  const direct = new Agent(limits);
  const proxied = proxy ? new ProxyAgent({ uri: proxy, proxyTunnel: false, ...limits }) : direct;
  const bypasses = bypassOf(noProxy);
  const get = (url: string) =>
    fetch(url, {
      dispatcher: bypasses(new URL(url)) ? direct : proxied,
      headers: { 'user-agent': USER_AGENT },
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT),
    });

  const response = await get(`${withoutSlash(issuer)}/.well-known/openid-configuration`);
  if (!response.ok) throw new Error(`its discovery document answered ${response.status}`);
  const metadata = await response.json();
  const { issuer: name, jwks_uri: keysUri } = isObject(metadata) ? metadata : {};
  if (typeof name !== 'string' || withoutSlash(name) !== withoutSlash(issuer)) {
    throw new Error('its discovery document names another issuer');
  }
  const keysUrl = new URL(String(keysUri));
  if (keysUrl.protocol !== 'https:' && issuer.startsWith('https:')) {
    throw new Error('its jwks_uri is not https');
  }
  const { createRemoteJWKSet, customFetch } = await import('jose');
  const fetchKeys = get as unknown as (url: string) => Promise<Response>;
  return { name, keys: createRemoteJWKSet(keysUrl, { [customFetch]: fetchKeys }) };
}
