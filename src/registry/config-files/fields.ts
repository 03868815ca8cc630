import { isContainer, isObject } from '../../core/common/json/json';

/**
 * An object of a hand-written file: names in any letter case, and null read as left out. It
 * remembers what was read, so that a report can name the rest.
 */
export class Fields {
  readonly entries: [string, unknown][];
  private readonly values: Map<string, unknown>;
  /** The fields that have been read, each with its own fields if it was read through `at`. */
  private readonly read = new Map<string, Fields | undefined>();

  constructor(object: unknown) {
    this.entries = isObject(object) ? Object.entries(object) : [];
    this.values = new Map(this.entries.map(([name, value]) => [keyOf(name), value]));
  }

  /** The value of the first of these names that has one. */
  get(...names: string[]): unknown {
    const key = names.map(keyOf).find((name) => isGiven(this.values.get(name)));
    if (key === undefined) return undefined;
    if (!this.read.has(key)) this.read.set(key, undefined);
    return this.values.get(key);
  }

  at(...[name, ...rest]: string[]): Fields {
    return name === undefined ? this : this.child(keyOf(name)).at(...rest);
  }

  text(...names: string[]): string | undefined {
    return textOf(this.get(...names)) || undefined;
  }

  /** Reads a field as a list of strings. A single string becomes a list of one. */
  list(...names: string[]): string[] | undefined {
    const value = this.get(...names);
    return value === undefined ? undefined : [value].flat().map(textOf).filter(Boolean);
  }

  flag(name: string): boolean | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : !/^(false|no|off|0)$/i.test(text);
  }

  /** The names of the fields that say something and have not been read, such as `oauth.port`. */
  unread(): string[] {
    return this.entries.flatMap(([name, value]) => {
      const key = keyOf(name);
      if (!this.read.has(key)) return isEmpty(value) ? [] : name.trim();
      return (this.read.get(key)?.unread() ?? []).map((inner) => `${name.trim()}.${inner}`);
    });
  }

  private child(key: string): Fields {
    const value = this.values.get(key);
    const child = this.read.get(key) ?? new Fields(value);
    if (isObject(value)) this.read.set(key, child);
    return child;
  }
}

function keyOf(name: string): string {
  return name.trim().toLowerCase();
}

function isGiven(value: unknown): boolean {
  return value !== undefined && value !== null && value !== '';
}

function isEmpty(value: unknown): boolean {
  return !isGiven(value) || (isContainer(value) && Object.keys(value).length === 0);
}

/** Empty for anything but a string, a number or a boolean. Web pages paste no-break spaces. */
export function textOf(value: unknown): string {
  const isScalar = ['string', 'number', 'boolean'].includes(typeof value);
  return isScalar ? String(value).replaceAll('\u00a0', ' ').trim() : '';
}
