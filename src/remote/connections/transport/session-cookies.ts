import { parseSetCookie } from 'cookie';
import { MINUTE, SECOND } from '../../../core/common/duration';

export const MAX_COOKIES = 32;
/** Many servers refuse a request with a header of more than 8 KiB. */
const MAX_TOTAL_LENGTH = 6 * 1024;
const MAX_PATH_LENGTH = 1024;
/** JSON has no Infinity. */
const NEVER = Number.MAX_SAFE_INTEGER;
const SENDABLE = /^[\x21-\x7e]+=[\x20-\x7e]*$/;

export interface Cookie {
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

  /** Those that the server has set or removed since `takeChanges`. */
  private changes: Cookie[] = [];

  get all(): Cookie[] {
    return this.cookies;
  }

  /** True if anything changed. */
  store(setCookie: string | string[], origin: string): boolean {
    let hasChanged = false;
    for (const line of [setCookie].flat().slice(-MAX_COOKIES)) {
      const cookie = readCookie(line, origin);
      if (!cookie) continue;
      const isWorthSaving = this.isWorthSaving(cookie);
      this.put(cookie);
      if (!isWorthSaving) continue;
      hasChanged = true;
      this.changes = replacing(this.changes, cookie).slice(-MAX_COOKIES);
    }
    return hasChanged;
  }

  /** Takes over a cookie that this or another replica was given. */
  put(cookie: Cookie): void {
    const now = Date.now();
    this.cookies = replacing(this.cookies, cookie).filter(({ expiresAt }) => expiresAt > now);
    while (this.isOverLimit()) this.cookies.shift();
  }

  takeChanges(): Cookie[] {
    return this.changes.splice(0);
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

  /** A cookie that every reply sets again with a `Max-Age` is saved only once a minute. */
  private isWorthSaving({ pair, path, expiresAt }: Cookie): boolean {
    const known = this.cookies.find((cookie) => cookie.pair === pair && cookie.path === path);
    if (!known || expiresAt < Date.now() + MINUTE) return true;
    return Math.floor(known.expiresAt / MINUTE) !== Math.floor(expiresAt / MINUTE);
  }

  private isOverLimit(): boolean {
    const length = this.cookies.reduce((sum, { pair }) => sum + pair.length, 0);
    return this.cookies.length > MAX_COOKIES || length > MAX_TOTAL_LENGTH;
  }
}

function replacing(cookies: Cookie[], cookie: Cookie): Cookie[] {
  return cookies
    .filter(({ name, path }) => name !== cookie.name || path !== cookie.path)
    .concat(cookie);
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
  return { name, pair, origin, path, expiresAt: Math.min(Math.max(expiresAt, 0), NEVER) };
}

function covers(path: string, target: string): boolean {
  if (!target.startsWith(path)) return false;
  return path.endsWith('/') || ['/', '?', undefined].includes(target[path.length]);
}
