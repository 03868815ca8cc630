import { limitExceeded } from '../../core/common/errors';

/** One agent in a loop must leave room for the others. A small cap is not worth dividing. */
const USER_SHARE = 1 / 4;
const SMALLEST_SHARE = 100;
const MAX_BYTES_PER_USER = 32 * 2 ** 20;

export interface PendingCounts {
  ofTenant: number;
  ofUser: number;
  /** Of their arguments. */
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
