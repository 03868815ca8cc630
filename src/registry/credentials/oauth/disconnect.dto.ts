import { IsFlag, Omittable, Satisfies } from '../../../core/common/validation';
import { isId } from '../../../core/tenancy/roles';

/** Whom an admin disconnects in place of themselves. */
export class DisconnectOptions {
  /** Another user of a per-user server. */
  @Omittable()
  @Satisfies(isId, 'must be a user id')
  userId?: string;

  /** Everyone. The issuer and any registered client are forgotten too. */
  @Omittable()
  @IsFlag()
  all?: boolean;
}
