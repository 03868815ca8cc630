import { z } from 'zod';
import { count } from './option-values';

/** A cap on the calls, reads and prompts that are sent in one UTC day or month. */
export interface McpQuota {
  calls: number;
  per: 'day' | 'month';
  /** Whether the tenant has this many, or each of its users. */
  scope: 'tenant' | 'user';
  /** Counts only what is sent to the server of this name. Default all, code tools included. */
  server?: string;
}

const choice = <const Choices extends readonly [string, string]>(...choices: Choices) =>
  z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(choices, { error: `must be "${choices.join('" or "')}"` }));

export const QUOTA_LIST = z
  .array(
    z.strictObject(
      {
        calls: count(0, 'must be a whole number that is not negative'),
        per: choice('day', 'month'),
        scope: choice('tenant', 'user'),
        server: z
          .string()
          .trim()
          .regex(/^[\w-]{1,40}$/, { error: "must be a server's name" })
          .optional(),
      },
      { error: 'must be { calls, per, scope, server }' },
    ),
    { error: 'must be a list, or a function that returns one' },
  )
  .max(20, { error: 'must have at most 20 entries' });
