import { Logger } from '@nestjs/common';
import { hasCode, messageOf } from '../../core/common/errors';

const logger = new Logger('McpDiscovery');

/** For background work. A database outage is not logged: the work stays due, and is done later. */
export function logFailure(error: unknown): void {
  if (!hasCode(error, 'unavailable')) logger.error(`Discovery failed: ${messageOf(error)}`);
}
