import { isServerName } from '../servers/rules/server-rules';

const MAX_NAME_LENGTH = 40;

/** A tenant's server names, to find one that a save will accept. */
export class ServerNames {
  private readonly names = new Set<string>();
  /** Each start of a name that ends before an underscore: `a` and `a_b` for `a_b_c`. */
  private readonly stems = new Set<string>();

  constructor(names: Iterable<string>) {
    for (const name of names) this.add(name);
  }

  get count(): number {
    return this.names.size;
  }

  add(name: string): void {
    this.names.add(name);
    for (const stem of stemsOf(name)) this.stems.add(stem);
  }

  /** The name closest to an entry's that is valid, cannot be confused with another, and `fits`. */
  choose(source: string, host: string, fits: (name: string, numbered: boolean) => boolean): string {
    const valid = isServerName(source) ? source : slug(source) || slug(host) || 'server';
    const dashed = valid.replaceAll('_', '-');
    const plain = [valid, dashed].find((name) => this.isDistinct(name) && fits(name, false));
    if (plain) return plain;
    for (let number = 2; ; number++) {
      const name = `${dashed.slice(0, MAX_NAME_LENGTH - `-${number}`.length)}-${number}`;
      if (this.isDistinct(name) && fits(name, true)) return name;
    }
  }

  private isDistinct(name: string): boolean {
    return !this.stems.has(name) && !stemsOf(name).some((stem) => this.names.has(stem));
  }
}

function stemsOf(name: string): string[] {
  return [...name.matchAll(/_/g)].map(({ index }) => name.slice(0, index));
}

function slug(text: string): string {
  const words = text.normalize('NFKD').replace(/\p{M}/gu, '').match(/\w+/g) ?? [];
  return words.join('-').slice(0, MAX_NAME_LENGTH).replace(/-$/, '');
}
