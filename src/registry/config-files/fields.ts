import { isObject } from '../../core/common/json/json';

/** An object of a hand-written file: names in any letter case, and null read as left out. */
export class Fields {
  readonly entries: [string, unknown][];
  private readonly values: Map<string, unknown>;

  constructor(object: unknown) {
    this.entries = isObject(object) ? Object.entries(object) : [];
    this.values = new Map(this.entries.map(([name, value]) => [name.trim().toLowerCase(), value]));
  }

  /** The value of the first of these names that has one. */
  get(...names: string[]): unknown {
    const values = names.map((name) => this.values.get(name.toLowerCase()));
    return values.find((value) => value !== undefined && value !== null && value !== '');
  }

  at(...path: string[]): Fields {
    return path.reduce<Fields>((fields, name) => new Fields(fields.get(name)), this);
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
}

/** Empty for anything but a string, a number or a boolean. Web pages paste no-break spaces. */
export function textOf(value: unknown): string {
  const isScalar = ['string', 'number', 'boolean'].includes(typeof value);
  return isScalar ? String(value).replaceAll('\u00a0', ' ').trim() : '';
}
