import { z } from 'zod';
import { given } from '../common/collections';
import { DAY, MINUTE, SECOND } from '../common/duration';
import { describeProblems, invalidOptions } from '../common/errors';
import { type JsonObject, isObject } from '../common/json/json';
import { isInterceptor } from './interceptor';
import type { McpOptions } from './mcp-options';
import {
  classOrInstance,
  count,
  duration,
  flag,
  fromText,
  httpUrl,
  isFunction,
  list,
  period,
  periodOrZero,
  rule,
  text,
  timeout,
} from './option-values';
import { QUOTA_LIST } from './quota';
import { secretStore } from './secret-store-option';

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
