import { IsBoolean, IsOptional } from 'class-validator';
import { GLOB_LIMITS, MAX_GLOB_CHARACTERS, hasFewGlobs } from '../../core/common/globs';
import { isObject } from '../../core/common/json/json';
import {
  IsChoice,
  IsText,
  IsTextList,
  Omittable,
  Satisfies,
  isText,
} from '../../core/common/validation';
import { IsApprovers, type McpApprovers } from '../../core/tenancy/approvers';
import { ID_LIMITS, isId } from '../../core/tenancy/roles';
import {
  GRANT_OWNERS,
  type McpServerDefinition,
  McpServerInput,
  OAUTH_MODES,
  SESSION_SCOPES,
  TRANSPORTS,
} from './server-definition';

const MAX_MAP_ENTRIES = 32;
const MAX_VALUE_LENGTH = 4096;

const MAX_ACCESS_ENTRIES = 1000;
export const MAX_ENTERED_LENGTH = 16 * 1024;

export const IsTextMap = (maxLength = MAX_VALUE_LENGTH) =>
  Satisfies(
    (map) =>
      isObject(map) &&
      Object.keys(map).length <= MAX_MAP_ENTRIES &&
      Object.values(map).every((value) => isText(value, maxLength)),
    `must be an object of at most ${MAX_MAP_ENTRIES} strings, each of at most ${maxLength} characters and without NUL`,
    { maxProperties: MAX_MAP_ENTRIES, additionalProperties: { maxLength } },
  );

const ID_LIST_LIMITS = { maxItems: MAX_ACCESS_ENTRIES, items: ID_LIMITS };

const isIdList = (list: unknown) =>
  Array.isArray(list) &&
  list.length <= MAX_ACCESS_ENTRIES &&
  list.every((id) => isId(id) && id.trim() !== '');

const IsAccess = () =>
  Satisfies(
    (access) =>
      isObject(access) &&
      Object.entries(access).every(
        ([field, list]) =>
          ['users', 'groups'].includes(field) && (list === undefined || isIdList(list)),
      ),
    `must be null or { users, groups }, each a list of at most ${MAX_ACCESS_ENTRIES} strings of 1 to 256 characters`,
    { properties: { users: ID_LIST_LIMITS, groups: ID_LIST_LIMITS } },
  );

const IsResource = (maxLength: number) =>
  Satisfies(
    (resource) => resource === false || isText(resource, maxLength),
    `must be a string of at most ${maxLength} characters, false to send no resource, or null`,
    { maxLength },
  );

const HasFewGlobs = () =>
  Satisfies(
    (list) => !Array.isArray(list) || hasFewGlobs(list),
    `must have at most ${MAX_GLOB_CHARACTERS} characters in all of its entries with * or ?`,
    GLOB_LIMITS,
  );

/** The shape of a definition. `ServerRules` holds the rules about its meaning. */
export class ServerDefinitionDto implements Partial<McpServerInput> {
  static readonly readOnlyFields = [
    'id',
    'tenantId',
    'name',
    'connector',
    'userId',
    'version',
    'createdAt',
    'updatedAt',
    'status',
  ];
  static readonly replacedFields = {
    authorizationConfigurationKey: 'is not supported; use headerConfigurationKeys["Authorization"]',
  };

  @Omittable() @IsText(2048) endpoint?: string;
  @IsOptional() @IsText(2000) description?: string | null;
  @Omittable() @IsBoolean() enabled?: boolean;
  @IsOptional() @IsAccess() access?: McpServerInput['access'];
  @Omittable() @IsChoice(TRANSPORTS) transport?: McpServerDefinition['transport'];
  @Omittable() @IsChoice(SESSION_SCOPES) sessionScope?: McpServerDefinition['sessionScope'];

  @Omittable() @IsTextMap() headers?: Record<string, string>;
  @Omittable() @IsTextMap() headerConfigurationKeys?: Record<string, string>;
  @Omittable() @IsTextMap() queryConfigurationKeys?: Record<string, string>;
  @Omittable() @IsTextList(MAX_MAP_ENTRIES, 128) userHeaders?: string[];
  @Omittable() @IsTextList(MAX_MAP_ENTRIES, 128) forwardMeta?: string[];

  @Omittable() @IsBoolean() requiresApproval?: boolean;
  @Omittable() @IsApprovers() approvers?: McpApprovers;
  @Omittable() @IsBoolean() pinTools?: boolean;
  @Omittable() @IsBoolean() capturePayloads?: boolean;
  @IsOptional() @IsTextList(500, 256) @HasFewGlobs() allowedTools?: string[] | null;
  @Omittable() @IsTextList(500, 256) @HasFewGlobs() blockedTools?: string[];

  @Omittable() @IsBoolean() oauthEnabled?: boolean;
  @Omittable()
  @IsChoice(OAUTH_MODES)
  oauthAuthorizationMode?: McpServerDefinition['oauthAuthorizationMode'];
  @Omittable() @IsChoice(GRANT_OWNERS) oauthGrantOwner?: McpServerDefinition['oauthGrantOwner'];
  @IsOptional() @IsText(2048) oauthClientId?: string | null;
  @IsOptional() @IsText(512) oauthClientSecretConfigurationKey?: string | null;
  @IsOptional() @IsText(512) oauthPrivateKeyConfigurationKey?: string | null;
  @IsOptional() @IsText(4096) oauthScopes?: string | null;
  @IsOptional() @IsText(2048) oauthIssuer?: string | null;
  @IsOptional() @IsText(2048) oauthAuthorizationEndpoint?: string | null;
  @IsOptional() @IsText(2048) oauthTokenEndpoint?: string | null;
  @IsOptional() @IsResource(2048) oauthResource?: string | false | null;
  @Omittable() @IsTextMap(MAX_ENTERED_LENGTH) secretHeaders?: Record<string, string>;
  @Omittable() @IsTextMap(MAX_ENTERED_LENGTH) secretQuery?: Record<string, string>;
  @Omittable() @IsText(MAX_ENTERED_LENGTH) oauthClientSecret?: string;
}
