import { IsFlag, Omittable, Satisfies } from '../../../core/common/validation';
import { ID_LIMITS, isId } from '../../../core/tenancy/roles';

/** Whom an admin disconnects in place of themselves. */
export class DisconnectOptions {
  /** Another user of a per-user server. */
  @Omittable()
  @Satisfies(isId, 'must be a user id', ID_LIMITS)
  userId?: string;

  /** Everyone. The issuer and any registered client are forgotten too. Default false. */
  @Omittable()
  @IsFlag()
  all?: boolean;
}
