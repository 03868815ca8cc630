import type { FieldProblem } from '../../../core/common/errors';
import { withNearestNumbers } from '../../../core/common/json/exact-json';
import type { JsonObject } from '../../../core/common/json/json';
import { inlineCapacity, patternWeight, weighsAtMost } from './check-cost';
import { type CompiledSchema, compileSchema, linearPattern } from './schema-compiler';

/** The most that one check may spend on patterns, as characters times a pattern's weight. */
const MAX_PATTERN_WORK = 100_000;
/** The most that the patterns of one schema may weigh together, which bounds compiling them. */
const MAX_PATTERNS_WEIGHT = 2000;
const BYTES_OF_PATTERNS = MAX_PATTERNS_WEIGHT * 100;

/** Stands for a check that is not known to be quick, and so is for a checker process. */
export const TOO_COSTLY = Symbol('too costly');

/** A check on the event loop, of those values whose cost is known beforehand to be small. */
export class InlineCheck {
  /** About the most of the heap that it can come to take. */
  readonly bytes: number;
  private readonly compiled: CompiledSchema;
  private readonly patterns = new Map<string, { weight: number; test(text: string): boolean }>();
  private patternsWeight = 0;
  private patternWork = 0;

  /** Undefined if the schema is too costly for any value. Throws if it is invalid. */
  static of(schema: JsonObject, trusted: boolean): InlineCheck | undefined {
    const capacity = inlineCapacity(schema);
    return capacity > 0 ? new InlineCheck(schema, trusted, capacity) : undefined;
  }

  /** For the host's own schemas, where there is no checker. It takes a value of any size. */
  static trusting(schema: JsonObject): InlineCheck {
    return new InlineCheck(schema, true, Infinity);
  }

  private constructor(
    schema: JsonObject,
    trusted: boolean,
    private readonly capacity: number,
  ) {
    const matches = (source: string, text: string) => this.matches(source, text);
    this.compiled = compileSchema(schema, { trusted, matches });
    const hasPatterns = JSON.stringify(schema).includes('"pattern');
    this.bytes = this.compiled.bytes + (hasPatterns ? BYTES_OF_PATTERNS : 0);
  }

  /** The problems of a value, or undefined if its exact numbers leave them in doubt. */
  check(value: unknown): FieldProblem[] | undefined | typeof TOO_COSTLY {
    if (!weighsAtMost(value, this.capacity)) return TOO_COSTLY;
    this.patternWork = 0;
    try {
      const rounded = withNearestNumbers(value);
      return this.compiled.check(rounded, rounded !== value);
    } catch {
      return TOO_COSTLY;
    }
  }

  /** A match cannot be interrupted, so its worst cost is counted before it begins. */
  private matches(source: string, text: string): boolean {
    const pattern = this.patterns.get(source) ?? this.compilePattern(source);
    this.patternWork += (text.length + 1) * pattern.weight;
    if (this.patternWork > MAX_PATTERN_WORK) throw TOO_COSTLY;
    return pattern.test(text);
  }

  private compilePattern(source: string) {
    const weight = patternWeight(source);
    const test = this.patternsWeight + weight <= MAX_PATTERNS_WEIGHT && linearPattern(source);
    if (!test) throw TOO_COSTLY;
    const pattern = { weight, test };
    this.patternsWeight += weight;
    this.patterns.set(source, pattern);
    return pattern;
  }
}
