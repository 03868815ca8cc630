const MAX_NEAR_NAMES = 8;

const folded = (text: string) => text.toLowerCase().replace(/[\s_.-]+/g, '');

/** Whether one added, dropped, changed or swapped letter makes the two equal. */
function isSlip(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
  const [restA, restB] = [a.slice(at + 1), b.slice(at + 1)];
  return isSwap || restA === restB || restA === b.slice(at) || a.slice(at) === restB;
}

/** What a typed name may stand for: the same but for case and punctuation, else longer names, else those a slip away. */
export function nearNames(typed: string, names: string[]): string[] {
  const wanted = folded(typed);
  if (wanted === '') return [];
  const tests = [
    (name: string) => name === wanted,
    (name: string) => name.includes(wanted),
    (name: string) => wanted.length > 3 && isSlip(wanted, name),
  ];
  const found = tests.map((test) => names.filter((name) => test(folded(name))));
  return found.find(({ length }) => length > 0)?.slice(0, MAX_NEAR_NAMES) ?? [];
}
