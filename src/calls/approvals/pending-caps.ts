import { limitExceeded } from '../../core/common/errors';

/** One user may have this share of the tenant's cap, so that an agent in a loop leaves room for others. */
const USER_SHARE = 1 / 4;
/** A cap below this is not divided among users. */
const SMALLEST_SHARE = 100;
const MAX_BYTES_PER_USER = 32 * 2 ** 20;

export interface PendingCounts {
  ofTenant: number;
  ofUser: number;
  /** The size of the arguments in this user's pending approvals. */
  bytesOfUser: number;
}

/** Throws unless one more approval may be asked for. */
export function checkRoom({ ofTenant, ofUser, bytesOfUser }: PendingCounts, cap: number): void {
  const full = (message: string) => limitExceeded(message, 60);
  const remedy = 'Have an operator decide some, or raise maxPendingApprovalsPerTenant.';
  if (ofTenant >= cap)
    throw full(`This tenant already has ${ofTenant} pending approvals. ${remedy}`);
  if (ofUser >= Math.max(SMALLEST_SHARE, cap * USER_SHARE)) {
    throw full(
      `This user already has ${ofUser} pending approvals, a full share of the tenant's. ${remedy}`,
    );
  }
  if (bytesOfUser >= MAX_BYTES_PER_USER) {
    throw full(
      `This user's pending approvals already hold ${MAX_BYTES_PER_USER / 2 ** 20} MiB of arguments. Have an operator decide some.`,
    );
  }
}
