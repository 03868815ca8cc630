import type { JsonObject } from './json/json';

const REDACTED = '[redacted]';
/** Shorter values are not scrubbed, because they would match all over an ordinary text. */
const MIN_SECRET_LENGTH = 4;

type Container = JsonObject | unknown[];
/**
 * Returns the replacement for the string at `key` of `parent`. When the string is itself a key,
 * both are undefined.
 */
type Rewrite = (text: string, key?: string, parent?: JsonObject) => string;

/** Removes secrets from a text, in each form that a server is likely to echo them in. */
export function scrub(text: string, secrets: readonly string[]): string {
  return redactorOf(secrets).text(text);
}

/** A JSON value with every string scrubbed, keys included. The same object if none held a secret. */
export function scrubJson<Value>(value: Value, secrets: readonly string[]): Value {
  return secrets.length === 0 ? value : rewriteStrings(value, redactorOf(secrets).text);
}

/** Like `scrubJson`, and it also looks inside the base64 of MCP's blobs, images and sounds. */
export function scrubContent<Value>(value: Value, secrets: readonly string[]): Value {
  return secrets.length === 0 ? value : rewriteStrings(value, redactorOf(secrets).content);
}

/** The user name and password in the value of a `Basic` header. */
export function basicLogin(header: string): [user: string, password: string] | undefined {
  const token = /^basic +(\S+)$/i.exec(header)?.[1];
  if (token === undefined) return undefined;
  const login = Buffer.from(token, 'base64').toString();
  const colon = login.indexOf(':');
  return [login.slice(0, Math.max(colon, 0)), login.slice(colon + 1)];
}

/**
 * The encoded forms are cached for each list of secrets, so a caller should keep its list and never
 * change it.
 */
const redactors = new WeakMap<readonly string[], Redactor>();

function redactorOf(secrets: readonly string[]): Redactor {
  let redactor = redactors.get(secrets);
  if (!redactor) redactors.set(secrets, (redactor = new Redactor(formsOf(secrets))));
  return redactor;
}

class Redactor {
  /**
   * The forms that contain no other form. If a text has none of these, the rest need not be
   * searched for.
   */
  private readonly needles: string[];
  private readonly shortest: number;

  constructor(private readonly forms: string[]) {
    this.needles = forms.filter(
      (form) => !forms.some((part) => part !== form && form.includes(part)),
    );
    this.shortest = forms.at(-1)?.length ?? Infinity;
  }

  readonly text = (text: string): string => {
    if (text.length < this.shortest || !this.isIn(text)) return text;
    return this.forms.reduce((result, form) => result.replaceAll(form, REDACTED), text);
  };

  readonly content: Rewrite = (text, key, parent) => {
    const isBase64 = key === 'blob' || (key === 'data' && parent?.mimeType !== undefined);
    return this.text(isBase64 ? this.base64(text) : text);
  };

  private base64(encoded: string): string {
    const bytes = Buffer.from(encoded, 'base64');
    if (!this.isIn(bytes)) return encoded;
    // Latin-1 has a character for each byte, so the bytes around a secret stay as they are.
    const redacted = this.forms.reduce(
      (result, form) => result.replaceAll(Buffer.from(form).toString('latin1'), REDACTED),
      bytes.toString('latin1'),
    );
    return Buffer.from(redacted, 'latin1').toString('base64');
  }

  private isIn(content: string | Buffer): boolean {
    for (const needle of this.needles) if (content.includes(needle)) return true;
    return false;
  }
}

/** Both walks keep their own list of what is left, so that no depth can overflow the stack. */
function rewriteStrings<Value>(value: Value, rewrite: Rewrite): Value {
  const root = [value];
  return changesAny(root, rewrite) ? (rewritten(root, rewrite)[0] as Value) : value;
}

function changesAny(root: Container, rewrite: Rewrite): boolean {
  const left = [root];
  const changes = (item: unknown, key?: string, parent?: JsonObject) => {
    if (typeof item === 'string') return rewrite(item, key, parent) !== item;
    if (isPlainContainer(item)) left.push(item);
    return false;
  };
  for (let next; (next = left.pop());) {
    if (Array.isArray(next)) {
      for (const item of next) if (changes(item)) return true;
    } else {
      for (const key in next) if (changes(key) || changes(next[key], key, next)) return true;
    }
  }
  return false;
}

function rewritten(root: unknown[], rewrite: Rewrite): unknown[] {
  const left: [source: Container, copy: Container][] = [];
  const copyOf = (item: unknown, key?: string, parent?: JsonObject) => {
    if (typeof item === 'string') return rewrite(item, key, parent);
    if (!isPlainContainer(item)) return item;
    const copy = Array.isArray(item) ? [] : {};
    left.push([item, copy]);
    return copy;
  };
  const result = copyOf(root) as unknown[];
  for (let next; (next = left.pop());) {
    const [source, copy] = next;
    if (Array.isArray(source)) {
      for (const item of source) (copy as unknown[]).push(copyOf(item));
      continue;
    }
    for (const [key, item] of Object.entries(source)) {
      // An assignment would take the key `__proto__` for the prototype.
      const value = copyOf(item, key, source);
      const property = { value, enumerable: true, writable: true, configurable: true };
      Object.defineProperty(copy, rewrite(key), property);
    }
  }
  return result;
}

/** An array or a plain object. An instance of a class, such as an exact number, is one value. */
function isPlainContainer(value: unknown): value is Container {
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return true;
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype === Object.prototype || !prototype) return true;
  // An object is still plain if it comes from another realm, such as Jest's sandbox, or if a parsed
  // `__proto__` key has given it a prototype.
  const maker: unknown = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  return typeof maker !== 'function' || !Object.getPrototypeOf(prototype);
}

/**
 * Longest first, so that no part of a longer form is left behind. A tool's version is a hash of its
 * scrubbed definition, so a new form here can void the pins and allow rules that users have stored.
 */
function formsOf(secrets: readonly string[]): string[] {
  const forms = secrets
    .flatMap(partsOf)
    .filter((part) => part.length >= MIN_SECRET_LENGTH)
    .flatMap((part) => [
      part,
      escaped(part),
      escaped(part).replaceAll('/', '\\/'),
      new URLSearchParams({ '': part }).toString().slice(1),
      encodeURIComponent(Buffer.from(part).toString()),
      Buffer.from(part).toString('base64').replace(/=+$/, ''),
    ]);
  return [...new Set(forms)].sort((a, b) => b.length - a.length);
}

/** A server may echo just the token of `Bearer x`, the password of `Basic x`, or one cookie. */
function partsOf(secret: string): string[] {
  const token = /^\w+ +(\S+)$/.exec(secret)?.[1];
  const cookies = [...secret.matchAll(/(?:^|; *)[\w.-]+=([^;=][^;]{7,})/g)].map(([, v]) => v ?? '');
  return [secret, token ?? '', basicLogin(secret)?.[1] ?? '', ...cookies];
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
