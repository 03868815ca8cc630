import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { JsonObject } from '../../../core/common/json/json';
import { TimeSlices } from '../../../core/common/time-slices';
import { EFFECTS, type McpRuleCondition, type Rule } from '../rule';
import { ArgumentIndex } from './argument-index';
import { compileCondition } from './conditions';
import { RuleBook, type RuledCall } from './rule-book';

const NOW = Date.now() + 60_000;
const RUNS = { seed: 5, numRuns: 3000 };
const subject = { tool: 'bank_pay', server: 'bank', version: 'v1', destination: 'here' };

const rule = (fields: Partial<Rule>): Rule => ({
  id: 'id',
  effect: 'deny',
  tool: subject.tool,
  server: null,
  userId: null,
  conditions: [],
  expiresAt: null,
  reason: null,
  versions: fields.effect === 'allow' ? [subject.version] : null,
  destination: fields.effect === 'allow' ? subject.destination : null,
  createdBy: 'admin',
  createdAt: '',
  ...fields,
});

const judge = async (rules: Rule[], call: RuledCall) =>
  (await RuleBook.of(rules)).judge(call, NOW)?.effect;

describe('a condition', () => {
  it.each<[McpRuleCondition, unknown, 'holds' | 'fails' | 'is in doubt']>([
    [{ path: 'a', equals: 'x' }, { a: 'x' }, 'holds'],
    [{ path: 'a', equals: 'x' }, { a: 'X' }, 'fails'],
    [{ path: 'a', equals: 'x' }, {}, 'fails'],
    [{ path: 'a', equals: 'x' }, { a: ['x'] }, 'is in doubt'],
    [{ path: 'a', equals: true }, { a: 1 }, 'is in doubt'],
    [{ path: 'a', equals: null }, { a: null }, 'holds'],
    [{ path: 'a', oneOf: ['x', 1] }, { a: 1 }, 'holds'],
    [{ path: 'a', oneOf: ['x', 1] }, { a: '1' }, 'fails'],
    [{ path: 'a', min: 100 }, { a: 100 }, 'holds'],
    [{ path: 'a', max: 0 }, { a: 0 }, 'holds'],
    [{ path: 'a', min: 1, max: 2 }, { a: 2.01 }, 'fails'],
    [{ path: 'a', min: 100 }, { a: '500' }, 'is in doubt'],
    [{ path: 'a', max: 100 }, { a: null }, 'is in doubt'],
    [{ path: 'a.b', equals: 1 }, { a: { b: 1 } }, 'holds'],
    [{ path: 'a.b', equals: 1 }, { a: '{"b":1}' }, 'is in doubt'],
    [{ path: ['a.b'], equals: 1 }, { 'a.b': 1 }, 'holds'],
    [{ path: 'a.length', max: 5 }, { a: [] }, 'is in doubt'],
    [{ path: 'constructor.name', equals: 'Object' }, {}, 'fails'],
    [{ path: '__proto__', equals: 1 }, JSON.parse('{"__proto__":1}'), 'holds'],
    [{ path: 'a', min: 100 }, { A: 500 }, 'is in doubt'],
    [{ path: 'A', min: 100 }, { a: 500 }, 'is in doubt'],
    [{ path: 'a', min: 100 }, { a: 5, A: 500 }, 'is in doubt'],
    [{ path: 'a.ask', equals: 1 }, { a: { ask: 2, 'a\u017f\u212a': 1 } }, 'is in doubt'],
    [{ path: 'a.b', equals: 1 }, { a: { b: 1, c: 1, C: 1 }, B: 1 }, 'holds'],
  ])('%j on %j %s', async (condition, args, outcome) => {
    const call = { subject, userId: 'ann', args } as RuledCall;
    const effects = await Promise.all(
      EFFECTS.map((effect) => judge([rule({ effect, conditions: [condition] })], call)),
    );
    const expected = {
      holds: ['allow', 'ask', 'deny'],
      fails: [undefined, undefined, undefined],
      'is in doubt': [undefined, 'ask', 'ask'],
    };
    expect(effects).toEqual(expected[outcome]);
  });

  it('that holds allows nothing, and still denies, if a look-alike name stands beside its own', async () => {
    const call = { subject, userId: 'ann', args: { amount: 5, AMOUNT: 5000 } };
    const conditions = [{ path: 'amount', max: 100 }];
    const effects = EFFECTS.map((effect) => judge([rule({ effect, conditions })], call));
    expect(await Promise.all(effects)).toEqual([undefined, 'ask', 'deny']);
  });
});

describe('any set of rules', () => {
  // Few names and values, so that rules and calls often meet.
  const of = fc.constantFrom;
  const mostly = <Value>(usual: Value, ...others: Value[]) => of(usual, usual, usual, ...others);
  const number = of(-1, 0, 1, 2, 3);
  const scalar = fc.oneof(number, number, of('1', 'x', true, null));
  const path = of(['a'], ['a'], ['b'], ['a', 'b']);
  const condition: fc.Arbitrary<McpRuleCondition> = fc.oneof(
    fc.record({ path, equals: scalar }),
    fc.record({ path, oneOf: fc.array(scalar, { minLength: 1, maxLength: 3 }) }),
    fc.record({ path, min: number, max: number }, { requiredKeys: ['path', 'min'] }),
    fc.record({ path, max: number }),
  );
  const anyRule = fc
    .record({
      effect: of(...EFFECTS),
      scope: of(
        ...['bank_pay', 'bank_pay', 'Bank_Pay', 'bank_list'].map((tool) => ({
          tool,
          server: null,
        })),
        ...['bank', 'bank', 'shop'].map((server) => ({ tool: null, server })),
      ),
      userId: mostly(null, 'ann', 'bob'),
      conditions: fc.oneof(
        { weight: 1, arbitrary: fc.constant([]) },
        { weight: 9, arbitrary: fc.array(condition, { minLength: 1, maxLength: 3 }) },
      ),
      expiresAt: mostly(null, ...[NOW, NOW + 1].map((time) => new Date(time).toISOString())),
      binding: fc.record({
        versions: mostly(['v1'], ['v0']),
        destination: mostly('here', 'there'),
      }),
    })
    .map(({ scope, binding, ...fields }) =>
      rule({ ...fields, ...scope, ...(fields.effect === 'allow' && binding) }),
    );
  const rules = fc.array(anyRule, { maxLength: 30, size: 'max' });
  const value = fc.oneof(scalar, scalar, fc.record({ b: scalar }), fc.tuple(scalar));
  const calls = fc.record({
    subject: fc.constant(subject),
    userId: of('ann', 'bob'),
    args: fc.record({ a: value, b: value }, { requiredKeys: [] }),
  });

  /** The documented meaning of a rule, written plainly and with none of the code under test. */
  function outcomeOf(it: Rule, { userId, args }: RuledCall) {
    const name = it.tool ?? it.server ?? '';
    const isAbout =
      it.effect === 'allow'
        ? ['bank_pay', 'bank'].includes(name) &&
          it.destination === 'here' &&
          it.versions?.[0] === 'v1'
        : ['bank_pay', 'bank'].includes(name.toLowerCase());
    const isOver = it.expiresAt !== null && Date.parse(it.expiresAt) <= NOW;
    if (!isAbout || isOver || (it.userId ?? userId) !== userId) return 'no';

    const kind = (of: unknown) => Object.prototype.toString.call(of);
    const results = it.conditions.map(({ path, equals, oneOf, min, max }) => {
      const [outer = '', inner] = path;
      let found = args[outer];
      if (inner && found !== undefined) {
        if (kind(found) !== kind({})) return 'doubt';
        found = (found as JsonObject)[inner];
      }
      if (found === undefined) return 'no';
      const values: unknown[] | undefined = oneOf ?? (equals === undefined ? undefined : [equals]);
      if (!(values ?? [0]).map(kind).includes(kind(found))) return 'doubt';
      const holds =
        values?.includes(found) ??
        (Number(found) >= (min ?? -Infinity) && Number(found) <= (max ?? Infinity));
      return holds ? 'yes' : 'no';
    });
    return ['no', 'doubt'].find((worst) => results.includes(worst as 'no')) ?? 'yes';
  }

  it('denies every call that a deny rule matches', async () => {
    let matched = 0;
    await fc.assert(
      fc.asyncProperty(rules, calls, async (set, call) => {
        const isDenied = set.some((it) => it.effect === 'deny' && outcomeOf(it, call) === 'yes');
        matched += Number(isDenied);
        expect((await judge(set, call)) === 'deny').toBe(isDenied);
      }),
      RUNS,
    );
    expect(matched).toBeGreaterThan(RUNS.numRuns / 10);
  });

  it('gives the answer that reading every rule in turn gives', async () => {
    const seen = new Set<unknown>();
    await fc.assert(
      fc.asyncProperty(rules, calls, async (set, call) => {
        const outcomes = set.map((it) => `${it.effect} ${outcomeOf(it, call)}`);
        const strictest = ['deny yes', 'deny doubt', 'ask yes', 'ask doubt', 'allow yes'].find(
          (outcome) => outcomes.includes(outcome),
        );
        seen.add(strictest);
        const expected = strictest?.endsWith('doubt') ? 'ask' : strictest?.split(' ')[0];
        expect(await judge(set, call)).toBe(expected);
      }),
      RUNS,
    );
    expect(seen.size).toBe(6);
  });
});

describe('the index', () => {
  it.each<[string, (index: number) => McpRuleCondition[]]>([
    ['value', (index) => [{ path: 'n', equals: index }]],
    ['range', (index) => [{ path: 'n', min: index, max: index + 0.5 }]],
    ['argument', (index) => [{ path: index === 7 ? 'n' : `n${index}`, equals: 7 }]],
    [
      'second range',
      (index) => [
        { path: 'repo', oneOf: ['main', 'docs'] },
        { path: 'n', min: 0 },
        { path: 'n', min: index, max: index },
      ],
    ],
    [
      'last condition',
      (index) => [
        { path: 'n', max: 1000 + index },
        { path: 'repo', equals: 'main' },
        { path: 'n', oneOf: [index, -index - 1] },
      ],
    ],
  ])('looks at one of 1,000 rules that differ in their %s', async (_, conditionsOf) => {
    const index = await ArgumentIndex.of(
      Array.from({ length: 1000 }, (_, id) => [id, conditionsOf(id).map(compileCondition)]),
      new TimeSlices(),
    );
    const visited: number[] = [];
    index.some({ repo: 'main', n: 7 }, true, (id) => !visited.push(id));
    expect(visited).toEqual([7]);
  });
});

it('lets other work run while it indexes, after every few rules', async () => {
  // A clock on which each step takes a millisecond.
  let steps = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => steps++);
  onTestFinished(() => clock.mockRestore());
  let turns = 0;
  let next = setImmediate(function turn() {
    turns++;
    next = setImmediate(turn);
  });
  onTestFinished(() => clearImmediate(next));
  await RuleBook.of(
    Array.from({ length: 500 }, (_, n) => rule({ conditions: [{ path: 'a', oneOf: [n, -n] }] })),
  );
  expect(turns).toBeGreaterThan(250);
});
