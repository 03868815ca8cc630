// The limits and defaults that are applied outside a DTO's own validators, from the code's constants.
import { DEFAULT_LIMIT as DEFAULT_APPROVALS } from '../../src/calls/approvals/approval-lists.repository';
import { MAX_BYTES as MAX_META_BYTES } from '../../src/calls/call-path/forwarded-meta';
import { MAX_CONTEXT_ID_LENGTH } from '../../src/calls/call-path/read-context';
import { MAX_POINTS } from '../../src/calls/log/usage/usage-range';
import { ToolsetDto, readDefinition } from '../../src/calls/restrictions/toolset.dto';
import { CONDITIONS_LIMITS, ConditionDto } from '../../src/calls/rules/condition.dto';
import { MAX_RULES_PER_TENANT } from '../../src/calls/rules/standing-rules';
import { DEFAULT_RESULTS } from '../../src/calls/tools/search.dto';
import { TOOL_FORMATS } from '../../src/calls/tools/tool-formats';
import { MAX_TOOLSETS_PER_TENANT } from '../../src/calls/toolsets/mcp-toolsets.service';
import type { FieldLimits } from '../../src/core/common/field-limits';
import { MAX_ARGUMENT_BYTES, MAX_INPUT_DEPTH } from '../../src/core/common/json/value-checks';
import { DEFAULT_PAGE_SIZE } from '../../src/core/database/history';
import { MAX_BODY_BYTES } from '../../src/core/http/body-reader';
import { DEFAULT_PAGE_SIZE as DEFAULT_FEED_ITEMS } from '../../src/interfaces/feed/mcp-feed.service';
import { MAX_BATCH_MESSAGES } from '../../src/interfaces/gateway/rpc/rpc-dispatcher';
import { EVENT_TYPES } from '../../src/interfaces/webhooks/event-types';
import { MAX_WEBHOOKS_PER_TENANT } from '../../src/interfaces/webhooks/mcp-webhooks.service';
import { MAX_ENTRIES } from '../../src/registry/config-files/config-file';
import {
  MAX_DEPTH,
  MAX_TOML_LENGTH,
  MAX_VALUES,
} from '../../src/registry/config-files/file-syntax';
import { PARAMETER_NAME } from '../../src/registry/servers/rules/configuration-key-rules';
import { HEADER_NAME, HEADER_VALUE } from '../../src/registry/servers/rules/header-rules';
import { MAX_KEY_LENGTH } from '../../src/registry/servers/rules/key-space';
import { KEY as META_KEY } from '../../src/registry/servers/rules/meta-keys';
import { SCOPES } from '../../src/registry/servers/rules/oauth-rules';
import { SERVER_NAME } from '../../src/registry/servers/rules/server-rules';
import { DEFAULTS, KEY_MAPS } from '../../src/registry/servers/server-definition';
import { ServerDefinitionDto } from '../../src/registry/servers/server-definition.dto';
import { MAX_SERVERS_PER_USER } from '../../src/registry/servers/server-roster';
import { VALID as TOOL_NAME } from '../../src/remote/catalog/tool-names';
import { MAX_KEYS_PER_TENANT } from '../../src/standalone/access/tenant-keys.service';

type Fields = Record<string, FieldLimits>;

const matching = (pattern: RegExp) => ({ pattern: pattern.source });
/** The pattern of a name allows fewer characters than the DTO does. */
const named = (pattern: RegExp) => ({ ...matching(pattern), maxLength: undefined });

function defaults(values: object): Fields {
  return Object.fromEntries(
    Object.entries(values).map(([field, value]) => [field, { default: value }]),
  );
}

const HTTP_URL = { pattern: '^https?://' };
const CONTEXT_ID = { maxLength: MAX_CONTEXT_ID_LENGTH };
const META = { description: `Those may take ${MAX_META_BYTES} bytes as JSON.` };
const ENTERED_HEADER = { minLength: 1, ...matching(HEADER_VALUE) };
const CONFIGURATION_KEY = { maxLength: MAX_KEY_LENGTH };
const RULE_LIMITS = {
  conditions: { ...CONDITIONS_LIMITS, default: [] },
  expiresAt: { default: null },
};

/** `a.b.c` is also asked for by `a.*` and `a.b.*`. */
const EVENT_FAMILIES = EVENT_TYPES.flatMap((type) =>
  [...type.matchAll(/\./g)].map(({ index }) => `${type.slice(0, index)}.*`),
);

/** A save that leaves these out may keep what is stored, so they have no plain default. */
const KEPT = {
  ...Object.fromEntries(
    ['headers', ...KEY_MAPS].map((map) => [
      map,
      { description: 'Left out, it keeps the stored entries.' },
    ]),
  ),
  oauthClientSecretConfigurationKey: { description: 'Left out, it keeps an entered secret.' },
};

const SERVER_RULES: Fields = {
  endpoint: HTTP_URL,
  headers: { propertyNames: matching(HEADER_NAME), additionalProperties: matching(HEADER_VALUE) },
  headerConfigurationKeys: {
    propertyNames: matching(HEADER_NAME),
    additionalProperties: CONFIGURATION_KEY,
  },
  queryConfigurationKeys: {
    propertyNames: matching(PARAMETER_NAME),
    additionalProperties: CONFIGURATION_KEY,
  },
  userHeaders: { items: matching(HEADER_NAME) },
  forwardMeta: { items: matching(META_KEY) },
  oauthScopes: matching(SCOPES),
  oauthIssuer: HTTP_URL,
  oauthAuthorizationEndpoint: HTTP_URL,
  oauthTokenEndpoint: HTTP_URL,
  secretHeaders: { propertyNames: matching(HEADER_NAME), additionalProperties: ENTERED_HEADER },
  secretQuery: { propertyNames: matching(PARAMETER_NAME), additionalProperties: { minLength: 1 } },
  oauthClientSecret: { minLength: 1 },
};

/** The DTO that checks each type of a request that is no DTO itself. */
export const CHECKED_BY: Record<string, string> = {
  McpServerInput: ServerDefinitionDto.name,
  McpToolsetDefinition: ToolsetDto.name,
  McpRuleCondition: ConditionDto.name,
};

/** By the name of a type. They are added to what its validators say, and win over that. */
export const FIELDS: Record<string, Fields | Fields[]> = {
  ApprovalsQuery: defaults({ limit: DEFAULT_APPROVALS, status: 'pending' }),
  AuditQuery: defaults({ limit: DEFAULT_PAGE_SIZE }),
  CallQuery: defaults({ limit: DEFAULT_PAGE_SIZE }),
  FeedQuery: defaults({ limit: DEFAULT_FEED_ITEMS }),
  ToolsQuery: defaults({ limit: DEFAULT_RESULTS, includeAppOnly: false }),
  UsageQuery: {
    interval: { description: `It may divide the range into at most ${MAX_POINTS} points.` },
    byTool: { default: false },
  },
  ImportOptions: defaults({ dryRun: false, overwrite: false }),
  DisconnectOptions: defaults({ all: false }),

  CallDto: {
    arguments: { default: {}, description: `At most ${MAX_ARGUMENT_BYTES} bytes as JSON.` },
    waitForApproval: { default: false, minimum: 0 },
    elicitation: { default: false },
    _meta: META,
  },
  PromptDto: { arguments: { default: {} }, _meta: META },
  McpCallContext: { agentId: CONTEXT_ID, runId: CONTEXT_ID, toolCallId: CONTEXT_ID },
  DecisionDto: defaults({ remember: false }),
  RememberDto: { ...RULE_LIMITS, everyUser: { default: false } },
  RuleDto: {
    ...RULE_LIMITS,
    tool: named(TOOL_NAME),
    server: named(SERVER_NAME),
    userId: { default: null },
    versions: { minItems: 1 },
  },
  ServerDefinitionDto: [SERVER_RULES, { ...defaults(DEFAULTS), ...KEPT }],
  UserKeysDto: { headers: { additionalProperties: ENTERED_HEADER } },
  StartOptions: { returnTo: { pattern: '^(/|https?://)' } },
  ToolsetDto: defaults(readDefinition({})),
  WebhookDto: {
    url: HTTP_URL,
    events: { items: { enum: ['*', ...new Set(EVENT_FAMILIES), ...EVENT_TYPES] } },
    enabled: { default: true },
  },
  TenantKeyRequest: { ...defaults({ actsAsMe: false, groups: [] }), toolset: named(TOOL_NAME) },
};

/** The `{name}` of the operations that create by name. Any other answers 404 to a name that it lacks. */
export const NAMES: Fields = {
  Servers_save: matching(SERVER_NAME),
  MyServers_save: matching(SERVER_NAME),
  Toolsets_save: matching(TOOL_NAME),
  Webhooks_save: matching(TOOL_NAME),
};

/** What limits an operation beside the fields of its request. */
export const TOTALS: Record<string, string> = {
  Servers_save: "The host's `maxServersPerTenant` limits how many a tenant may have.",
  MyServers_save: `A user may have ${MAX_SERVERS_PER_USER}.`,
  Rules_create: `A tenant may have ${MAX_RULES_PER_TENANT}.`,
  Toolsets_save: `A tenant may have ${MAX_TOOLSETS_PER_TENANT}.`,
  Webhooks_save: `A tenant may have ${MAX_WEBHOOKS_PER_TENANT}.`,
  ApiKeys_create: `A tenant may have ${MAX_KEYS_PER_TENANT} working keys.`,
  Call_call:
    "Past one of the host's rates, queues, quotas or caps on approvals, the answer is 429.",
};

export const CONTEXT_HEADER = CONTEXT_ID;
export const BODY = { maxBytes: MAX_BODY_BYTES, maxFieldDepth: MAX_INPUT_DEPTH };
export const GATEWAY = { formats: Object.keys(TOOL_FORMATS), maxBatch: MAX_BATCH_MESSAGES };
export const CONFIG_FILE =
  `JSON of at most ${MAX_VALUES} values, or TOML of at most ${MAX_TOML_LENGTH} characters. ` +
  `It may have ${MAX_ENTRIES} servers, and be ${MAX_DEPTH} levels deep.`;
