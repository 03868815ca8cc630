import { Raw } from 'typeorm';

/** Identical calls share one approval while it has one of these statuses and has not run out. */
export const OPEN_STATUSES = ['pending', 'approved', 'rejected'];
export const OPEN = `status IN ('${OPEN_STATUSES.join("', '")}')`;
export const STILL_VALID = Raw((expiresAt) => `${expiresAt} > now()`);
export const RUN_OUT = Raw((expiresAt) => `${expiresAt} <= now()`);
