import { IsBoolean, IsOptional } from 'class-validator';
import { MAX_GLOB_CHARACTERS, hasFewGlobs } from '../../core/common/globs';
import { isObject } from '../../core/common/json/json';
import {
  IsChoice,
  IsText,
  IsTextList,
  Omittable,
  Satisfies,
  isText,
} from '../../core/common/validation';
import {
  GRANT_OWNERS,
  type McpServerDefinition,
  OAUTH_MODES,
  SESSION_SCOPES,
  TRANSPORTS,
} from './server-definition';

const MAX_MAP_ENTRIES = 32;
const MAX_VALUE_LENGTH = 4096;

const IsTextMap = () =>
  Satisfies(
    (map) =>
      isObject(map) &&
      Object.keys(map).length <= MAX_MAP_ENTRIES &&
      Object.values(map).every((value) => isText(value, MAX_VALUE_LENGTH)),
    `must be an object of at most ${MAX_MAP_ENTRIES} strings, each of at most ${MAX_VALUE_LENGTH} characters and without NUL`,
  );

const HasFewGlobs = () =>
  Satisfies(
    (list) => !Array.isArray(list) || hasFewGlobs(list),
    `must have at most ${MAX_GLOB_CHARACTERS} characters in all of its entries with * or ?`,
  );

/** The shape of a definition. `ServerRules` holds the rules about its meaning. */
export class ServerDefinitionDto implements Partial<McpServerDefinition> {
  static readonly readOnlyFields = [
    'id',
    'tenantId',
    'name',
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
  @Omittable() @IsChoice(TRANSPORTS) transport?: McpServerDefinition['transport'];
  @Omittable() @IsChoice(SESSION_SCOPES) sessionScope?: McpServerDefinition['sessionScope'];

  @Omittable() @IsTextMap() headers?: Record<string, string>;
  @Omittable() @IsTextMap() headerConfigurationKeys?: Record<string, string>;
  @Omittable() @IsTextMap() queryConfigurationKeys?: Record<string, string>;

  @Omittable() @IsBoolean() requiresApproval?: boolean;
  @Omittable() @IsBoolean() pinTools?: boolean;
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
}
