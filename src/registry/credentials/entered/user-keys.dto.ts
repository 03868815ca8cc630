import { Omittable, Satisfies } from '../../../core/common/validation';
import { ID_LIMITS, isId } from '../../../core/tenancy/roles';
import { IsTextMap, MAX_ENTERED_LENGTH } from '../../servers/server-definition.dto';

export class UserKeysDto {
  /** A value for each of the server's `userHeaders`. */
  @IsTextMap(MAX_ENTERED_LENGTH) headers!: Record<string, string>;
}

export class RemoveUserKeysOptions {
  /** Another user, whose keys an admin removes. */
  @Omittable() @Satisfies(isId, 'must be a user id', ID_LIMITS) userId?: string;
}

/** Whether a user has entered their own keys for a server. It never holds a value. */
export interface McpUserKeysStatus {
  /** True once each of the headers has a value. */
  set: boolean;
  /** The server's `userHeaders`. */
  headers: string[];
}
