import { entryOf } from '../../../core/common/collections';
import { isObject } from '../../../core/common/json/json';

/**
 * The names of the arguments that some rules test. Go's and .NET's JSON readers ignore case, so a
 * server may take `Amount` for `amount`, and prefer it to the one that a rule has looked at.
 */
export class TestedNames {
  /** By folded name. */
  private readonly byName = new Map<string, { spellings: Set<string>; within: TestedNames }>();

  add([name, ...rest]: readonly string[]): void {
    if (name === undefined) return;
    const create = () => ({ spellings: new Set<string>(), within: new TestedNames() });
    const { spellings, within } = entryOf(this.byName, fold(name), create);
    spellings.add(name);
    within.add(rest);
  }

  hasLookalikeIn(value: unknown): boolean {
    if (this.byName.size === 0 || !isObject(value)) return false;
    for (const name in value) {
      const tested = this.byName.get(name) ?? this.byName.get(fold(name));
      if (!tested) continue;
      const isOnlySpelling = tested.spellings.size === 1 && tested.spellings.has(name);
      if (!isOnlySpelling || tested.within.hasLookalikeIn(value[name])) return true;
    }
    return false;
  }
}

/** Through upper case, so that `ſ` is an `s`, as it is to Go. */
function fold(name: string): string {
  return name.toUpperCase().toLowerCase();
}
