import { z } from 'zod';
import { DAY, parseDuration } from '../common/duration';
import { isObject } from '../common/json/json';

const LONGEST_TIMEOUT = 2 ** 32 - 2;
const LONGEST_DURATION = 36_500 * DAY;

// Configuration sources hold only strings, so each type is also read from its text.
export const fromText = <Schema extends z.ZodType>(
  read: (text: string) => unknown,
  schema: Schema,
) => z.preprocess((value) => (typeof value === 'string' ? read(value.trim()) : value), schema);

export const rule = <Value>(test: (value: unknown) => boolean, error: string) =>
  z.custom<Value>(test, { error });

export const text = (pattern: RegExp, error: string) =>
  z.string({ error }).trim().regex(pattern, { error });

export const flag = fromText(
  (value) => ({ true: true, false: false })[value.toLowerCase()],
  z.boolean({ error: 'must be true or false' }),
);

export const count = (min = 1, error = `must be a whole number of at least ${min}`) =>
  fromText((value) => Number(value || NaN), z.int({ error }).min(min, { error }));

export const duration = (min: number, max: number, range: string) => {
  const error = `must be a duration ${range}, as milliseconds, "5m" or "00:05:00"`;
  return z.preprocess(parseDuration, z.number({ error }).min(min, { error }).max(max, { error }));
};
export const timeout = duration(1, LONGEST_TIMEOUT, 'from 1 ms to 49.7 days');
export const period = duration(1, LONGEST_DURATION, 'from 1 ms to 100 years');
export const periodOrZero = duration(0, LONGEST_DURATION, 'that is not negative');

export const list = <Item extends z.ZodType>(item: Item) =>
  fromText(
    (value) => value.split(/[\s,]+/).filter(Boolean),
    z.array(item, { error: 'must be a list' }),
  ).default([]);

export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

export const isFunction = (value: unknown) => typeof value === 'function';
export const classOrInstance = <Value>(method: string) =>
  rule<Value>(
    (value) => isFunction(value) || (isObject(value) && isFunction(value[method])),
    `must be a class or an object with a ${method}() method`,
  );

/** Says which of the methods an extension lacks, or undefined if it has them all. */
export function missingMethods(instance: unknown, methods: readonly string[]): string | undefined {
  const missing = methods.filter((name) => !isObject(instance) || !isFunction(instance[name]));
  if (missing.length === 0) return undefined;
  return `must have a method ${missing.map((name) => `${name}()`).join(' and a method ')}`;
}
