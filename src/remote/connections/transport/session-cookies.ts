import { parseSetCookie } from 'cookie';
import { SECOND } from '../../../core/common/duration';

export const MAX_COOKIES = 32;
/** Many servers refuse a request with a header of more than 8 KiB. */
const MAX_TOTAL_LENGTH = 6 * 1024;
const MAX_PATH_LENGTH = 1024;
const SENDABLE = /^[\x21-\x7e]+=[\x20-\x7e]*$/;

interface Cookie {
  name: string;
  /** The name and value, as they are sent back. */
  pair: string;
  origin: string;
  path: string;
  expiresAt: number;
}

/**
 * The cookies that a server has set in one session, such as a load balancer's. Each goes back only
 * to the origin that set it, whatever its `Domain` says.
 */
export class SessionCookies {
  /** The one that was set longest ago comes first. */
  private cookies: Cookie[] = [];

  store(setCookie: string | string[], origin: string): void {
    for (const line of [setCookie].flat().slice(-MAX_COOKIES)) {
      const cookie = readCookie(line, origin);
      if (!cookie) continue;
      const now = Date.now();
      this.cookies = this.cookies
        .filter(({ name, path }) => name !== cookie.name || path !== cookie.path)
        .concat(cookie)
        .filter(({ expiresAt }) => expiresAt > now);
      while (this.isOverLimit()) this.cookies.shift();
    }
  }

  /** Adds the cookies to a request's headers. One that the server's definition sets is left as it is. */
  addTo(headers: string[], origin: string, target: string): void {
    const index = headers.findIndex((name, at) => at % 2 === 0 && name.toLowerCase() === 'cookie');
    const configured = index < 0 ? [] : headers[index + 1]!.split(/;\s*/).filter(Boolean);
    const now = Date.now();
    const pairs = this.cookies
      .filter((cookie) => cookie.origin === origin && cookie.expiresAt > now)
      .filter(({ path }) => covers(path, target))
      .filter(({ name }) => !configured.some((pair) => pair.startsWith(`${name}=`)))
      .map(({ pair }) => pair);
    if (pairs.length === 0) return;
    const value = [...configured, ...pairs].join('; ');
    if (index < 0) headers.push('cookie', value);
    else headers[index + 1] = value;
  }

  private isOverLimit(): boolean {
    const length = this.cookies.reduce((sum, { pair }) => sum + pair.length, 0);
    return this.cookies.length > MAX_COOKIES || length > MAX_TOTAL_LENGTH;
  }
}

function readCookie(line: string, origin: string): Cookie | undefined {
  const parsed = parseSetCookie(line, { decode: (text) => text });
  const { name, value = '', maxAge, expires, secure } = parsed;
  const pair = `${name}=${value}`;
  // Without a path it holds for the whole session, since legacy SSE posts to another path.
  const path = parsed.path?.startsWith('/') ? parsed.path : '/';
  if (pair.length > MAX_TOTAL_LENGTH || path.length > MAX_PATH_LENGTH) return undefined;
  if (!SENDABLE.test(pair) || (secure && !origin.startsWith('https:'))) return undefined;
  const expiresAt =
    maxAge === undefined ? (expires?.getTime() ?? Infinity) : Date.now() + maxAge * SECOND;
  return { name, pair, origin, path, expiresAt };
}

function covers(path: string, target: string): boolean {
  if (!target.startsWith(path)) return false;
  return path.endsWith('/') || ['/', '?', undefined].includes(target[path.length]);
}
