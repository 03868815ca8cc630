import type { Type } from '@nestjs/common';
import { z } from 'zod';
import { given } from '../common/collections';
import { isObject } from '../common/json/json';
import type { SecretStore } from './extension-points';
import { httpUrl, isFunction, missingMethods, text } from './option-values';

export const STORE_METHODS = ['resolve', 'save', 'remove'];

/** Whether the `secretStore` option is the host's own code, and not the settings of a store of ours. */
export function isCustomStore(value: unknown): value is SecretStore | Type<SecretStore> {
  if (isFunction(value)) return Boolean(value.prototype);
  return isObject(value) && STORE_METHODS.some((name) => name in value);
}

/** Whether the `secretStore` option is the word "database", in any letter case. */
export function isDatabaseStore(value: unknown): boolean {
  return typeof value === 'string' && value.trim().toLowerCase() === 'database';
}

const onlyFields = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `takes only ${Object.keys(shape).join(', ')}, and not ${issue.keys.join(', ')}`
        : `must be { ${Object.keys(shape).join(', ')} }`,
  });

const folderStore = onlyFields({ folder: text(/^[^\0]+$/, 'must be the path of a folder') });

const vaultStore = onlyFields({
  vault: onlyFields({
    url: httpUrl
      .transform((url) => new URL(url))
      .refine(({ username, password, search }) => !username && !password && !search, {
        error: 'must have no user name, password or query',
      })
      .transform(({ origin, pathname }) => origin + pathname.replace(/(\/v1)?\/*$/, '')),
    mount: text(/^\/*\w[\w.-]*(\/\w[\w.-]*)*\/*$/, 'must be a path such as "secret"')
      .transform((mount) => mount.split('/').filter(Boolean).join('/'))
      .default('secret'),
    token: text(/^[!-~]+$/, 'must be a Vault token'),
  }),
});

/** Picks the kind of store first and checks only that, since a union's error would not name the bad field. */
export const secretStore = z.unknown().transform((value, context) => {
  const refuse = (message: string, path: PropertyKey[] = []) => {
    context.addIssue({ code: 'custom', message, path });
    return z.NEVER;
  };
  if (isDatabaseStore(value)) return 'database' as const;
  if (isCustomStore(value)) {
    // A class may set its methods in its constructor, so `OptionsModule` checks the instance.
    const problem = isFunction(value) ? undefined : missingMethods(value, STORE_METHODS);
    return problem ? refuse(problem) : value;
  }
  const parts = isObject(value) ? given(value) : {};
  if (!('folder' in parts) && !('vault' in parts)) {
    return refuse('must be { folder }, { vault }, "database", or a SecretStore class or object');
  }
  const { data, error } = ('vault' in parts ? vaultStore : folderStore).safeParse(parts);
  for (const { message, path } of error?.issues ?? []) refuse(message, path);
  return data ?? z.NEVER;
});
