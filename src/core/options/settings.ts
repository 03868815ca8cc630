import type { Type } from '@nestjs/common';
import { z } from 'zod';
import { DAY, MINUTE, SECOND, parseDuration } from '../common/duration';
import { describeProblems, invalidOptions } from '../common/errors';
import { type JsonObject, isObject } from '../common/json/json';
import type { SecretStore } from './extension-points';
import { isInterceptor } from './interceptor';
import type { McpOptions } from './mcp-options';
import { QUOTA_LIST } from './quota';

const LONGEST_TIMEOUT = 2 ** 32 - 2;
const LONGEST_DURATION = 36_500 * DAY;

// Configuration sources hold only strings, so each type is also read from its text.
const fromText = <Schema extends z.ZodType>(read: (text: string) => unknown, schema: Schema) =>
  z.preprocess((value) => (typeof value === 'string' ? read(value.trim()) : value), schema);

const rule = <Value>(test: (value: unknown) => boolean, error: string) =>
  z.custom<Value>(test, { error });

const text = (pattern: RegExp, error: string) =>
  z.string({ error }).trim().regex(pattern, { error });

const flag = fromText(
  (value) => ({ true: true, false: false })[value.toLowerCase()],
  z.boolean({ error: 'must be true or false' }),
);

const count = (min = 1, error = `must be a whole number of at least ${min}`) =>
  fromText((value) => Number(value || NaN), z.int({ error }).min(min, { error }));

const duration = (min: number, max: number, range: string) => {
  const error = `must be a duration ${range}, as milliseconds, "5m" or "00:05:00"`;
  return z.preprocess(parseDuration, z.number({ error }).min(min, { error }).max(max, { error }));
};
const timeout = duration(1, LONGEST_TIMEOUT, 'from 1 ms to 49.7 days');
const period = duration(1, LONGEST_DURATION, 'from 1 ms to 100 years');
const periodOrZero = duration(0, LONGEST_DURATION, 'that is not negative');

const list = <Item extends z.ZodType>(item: Item) =>
  fromText(
    (value) => value.split(/[\s,]+/).filter(Boolean),
    z.array(item, { error: 'must be a list' }),
  ).default([]);

const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

const isFunction = (value: unknown) => typeof value === 'function';
const classOrInstance = <Value>(method: string) =>
  rule<Value>(
    (value) => isFunction(value) || (isObject(value) && isFunction(value[method])),
    `must be a class or an object with a ${method}() method`,
  );

const isSet = (value: unknown) => typeof value === 'string' && value.trim() !== '';
const OWNED_BY_US = [
  'schema',
  'entities',
  'entityPrefix',
  'migrations',
  'synchronize',
  'dropSchema',
];
/** Beside a URL the driver ignores these, even those that the URL leaves out. */
const PARTS_OF_URL = ['host', 'port', 'username', 'password', 'database'];

type Option<Name extends keyof McpOptions> = NonNullable<McpOptions[Name]>;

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

/** Says which of the methods an extension lacks, or undefined if it has them all. */
export function missingMethods(instance: unknown, methods: readonly string[]): string | undefined {
  const missing = methods.filter((name) => !isObject(instance) || !isFunction(instance[name]));
  if (missing.length === 0) return undefined;
  return `must have a method ${missing.map((name) => `${name}()`).join(' and a method ')}`;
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
const secretStore = z.unknown().transform((value, context) => {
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

const fields = {
  database: rule<Option<'database'>>(
    (value) =>
      isObject(value) &&
      ('embedded' in value
        ? isSet(value.embedded) && Object.keys(value).length === 1
        : isSet(value.url) || isSet(value.host)),
    'must be either { url } for PostgreSQL or { embedded: folder }, with a value that is set',
  )
    .refine((value) => !OWNED_BY_US.some((name) => name in value), {
      error: `must not set ${OWNED_BY_US.join(', ')}: the module manages its own schema, "mcp"`,
    })
    .refine((value) => !('url' in value && PARTS_OF_URL.some((name) => name in value)), {
      error: `must not set ${PARTS_OF_URL.join(', ')} beside url, which would override them`,
    }),
  migrations: fromText(
    (value) => value.toLowerCase(),
    z.enum(['run', 'verify'], { error: 'must be "run" or "verify"' }),
  ).default('run'),

  http: flag.default(true),
  console: flag.default(true),
  routePrefix: text(/^\/*[\w.~-]+(\/[\w.~-]+)*\/*$/, 'must be a path such as "mcp"')
    .transform((prefix) => prefix.split('/').filter(Boolean).join('/'))
    .default('mcp'),
  guards: list(classOrInstance<Option<'guards'>[number]>('canActivate')),
  resolveCaller: rule<Option<'resolveCaller'>>(isFunction, 'must be a function').optional(),
  allowedOrigins: list(httpUrl.transform((url) => new URL(url).origin)),
  allowedHosts: list(text(/^[\w.:[\]-]+$/, 'must be a host name').toLowerCase()),
  authorizationServers: list(httpUrl),
  gatewayScopes: list(text(/^[\x21\x23-\x5b\x5d-\x7e]+$/, 'must be the name of one scope')),
  gatewayApprovalWait: duration(0, DAY, 'from 0 to 1 day').default(45 * SECOND),
  gatewayMaxOutputBytes: count().optional(),

  tools: list(
    rule<Option<'tools'>[number]>(
      (tool) => isObject(tool) && isFunction(tool.handler),
      'must be { name, description, inputSchema, handler }',
    ),
  ),
  secretResolver: classOrInstance<Option<'secretResolver'>>('resolve').optional(),
  secretStore: secretStore.optional(),
  // `ConnectorDefinitions` checks their fields, since that takes the rules about servers.
  connectors: z
    .array(rule<Option<'connectors'>[number]>(isObject, 'must be { name, endpoint }'), {
      error: 'must be a list',
    })
    .default([]),
  customServers: flag.default(true),
  personalServers: flag.default(false),
  approvalPolicy: classOrInstance<Option<'approvalPolicy'>>('decide').optional(),
  approvalUrl: rule<Option<'approvalUrl'>>(isFunction, 'must be a function').optional(),

  interceptors: z
    .array(
      rule<Option<'interceptors'>[number]>(
        (value) => isFunction(value) || isInterceptor(value),
        'must be a class or an object with before() or after()',
      ),
      { error: 'must be a list' },
    )
    .default([]),
  quotas: z
    .unknown()
    .transform((value, context) => {
      if (isFunction(value)) return value as Extract<Option<'quotas'>, Function>;
      const { data, error } = QUOTA_LIST.safeParse(value);
      for (const { path, message } of error?.issues ?? [])
        context.addIssue({ code: 'custom', path, message });
      return data ?? z.NEVER;
    })
    .optional(),
  enabled: flag.default(true),
  refreshInterval: period.default(5 * MINUTE),
  connectionTimeout: timeout.default(30 * SECOND),
  staleToolRetention: periodOrZero.default(15 * MINUTE),
  toolCallTimeout: timeout.default(60 * SECOND),
  keepWarm: periodOrZero.default(10 * MINUTE),
  sessionIdleTimeout: period.default(30 * MINUTE),

  maxToolsPerServer: count().default(100),
  maxResourceBytesPerResource: count().default(65_536),
  maxResourceBytesTotal: count().default(262_144),
  maxMemoryBytes: count(2 ** 20).optional(),
  maxResponseBytes: count().default(16 * 2 ** 20),
  maxCallsInFlightPerServer: count().default(64),
  maxQueuedCallsPerServer: count(0).default(256),
  maxCallsPerMinutePerServer: count().optional(),
  maxCallsPerMinutePerTenant: count().optional(),
  maxUserSessionsPerServer: count().default(1000),
  maxUserSessions: count().default(10_000),
  maxServersPerTenant: count().default(1000),
  maxPendingApprovalsPerTenant: count().default(1000),

  callRetention: period.default(90 * DAY),
  auditRetention: period.optional(),
  payloadRetention: period.default(7 * DAY),

  oauthCallbackBaseUri: httpUrl
    .transform((uri) => new URL(uri))
    .transform(({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''))
    .optional(),
  encryptionKeys: list(
    text(/^[\w+/-]{43}=?$/, 'must be 32 bytes in base64, as from `openssl rand -base64 32`'),
  ),
  allowedConfigurationPrefix: text(
    /^[A-Za-z0-9]+([:_-][A-Za-z0-9]+)*:?$/,
    'must be a configuration section such as "Tracon:McpSecrets:"',
  )
    .transform((prefix) => prefix.replace(/:?$/, ':'))
    .default('Tracon:McpSecrets:'),
  defaultTenantId: text(/./, 'must be a tenant id').default('default'),
  allowedPrivateHosts: list(text(/^\S+$/, 'must be a host, a host and port, or a CIDR range')),
  proxy: httpUrl.optional(),
  noProxy: list(text(/^\S+$/, 'must be a host, a domain or a CIDR range')),
} satisfies Record<keyof McpOptions, z.ZodType>;

export const OPTION_NAMES = Object.keys(fields);

const schema = z
  .object(fields)
  .refine(({ http, resolveCaller }) => !http || resolveCaller, {
    path: ['resolveCaller'],
    error: 'is required, so that no route is open to everyone; or set http: false',
  })
  .refine((options) => !options.oauthCallbackBaseUri || options.encryptionKeys.length > 0, {
    path: ['encryptionKeys'],
    error: 'is required with oauthCallbackBaseUri, since OAuth grants are stored encrypted',
  })
  .refine((options) => options.secretStore !== 'database' || options.encryptionKeys.length > 0, {
    path: ['encryptionKeys'],
    error:
      'is required with secretStore: "database", since entered keys are stored encrypted. Make one with `openssl rand -base64 32`',
  });

/** The options once they are checked: defaults filled in, durations in milliseconds. */
// oxlint-disable-next-line typescript/no-unsafe-declaration-merging -- makes the type a DI token
export abstract class Settings {}
// oxlint-disable-next-line typescript/no-unsafe-declaration-merging
export interface Settings extends Readonly<z.output<typeof schema>> {}

/**
 * Drops undefined fields, so that merging the result cannot overwrite a value from another source.
 */
export function given<Fields extends object>(fields: Fields): Partial<Fields> {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as Partial<Fields>;
}

/** Throws one error that names every bad or unknown option. */
export function resolveSettings(options: McpOptions, configured: JsonObject = {}): Settings {
  const input: JsonObject = { ...configured, ...given(options) };
  // A host may fill `{ url, embedded }` from two variables and set only one, so drop the undefined
  // field.
  if (isObject(input.database)) input.database = given(input.database);
  const { data, error } = schema.safeParse(input);
  const problems = [
    ...Object.keys(input)
      .filter((name) => !OPTION_NAMES.includes(name))
      .map((field) => ({ field, message: 'is not a known option' })),
    ...(error?.issues ?? []).map(({ path, message }) => ({ field: path.join('.'), message })),
  ];
  if (data && problems.length === 0) return data;
  throw invalidOptions(describeProblems(problems));
}

/** What a caller is told when a request needs a remote server and `enabled` is false. */
export const REMOTE_SERVERS_OFF = 'The enabled option (Tracon:Mcp:Enabled) is off.';
