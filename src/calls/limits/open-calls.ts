import { setMaxListeners } from 'node:events';
import { Injectable } from '@nestjs/common';
import { SECOND } from '../../core/common/duration';
import { limitExceeded, shuttingDown } from '../../core/common/errors';
import { within } from '../../core/common/waiting';
import { CallLog } from '../log/call-log';

/** Calls that run, are queued or wait for approval all count, so that no tenant can fill a replica. */
const MAX_OPEN_CALLS_PER_TENANT = 5000;
/**
 * How long shutdown waits for open calls. Orchestrators commonly kill a process 30 s after SIGTERM.
 */
const DRAIN_TIME = 25 * SECOND;

/** Counts the calls that have begun and not ended, and waits for them at shutdown. */
@Injectable()
export class OpenCalls {
  private readonly perTenant = new Map<string, number>();
  private readonly shutdown = new AbortController();
  private onIdle?: () => void;

  constructor(private readonly log: CallLog) {
    setMaxListeners(0, this.shutdown.signal);
  }

  /** Aborted when shutdown begins. */
  get closing(): AbortSignal {
    return this.shutdown.signal;
  }

  add(tenantId: string): void {
    const count = this.perTenant.get(tenantId) ?? 0;
    if (this.closing.aborted) throw shuttingDown();
    if (count >= MAX_OPEN_CALLS_PER_TENANT) {
      const message = `This tenant already has ${count} calls open. Try again shortly.`;
      throw limitExceeded(message, 1);
    }
    this.perTenant.set(tenantId, count + 1);
  }

  remove(tenantId: string): void {
    const count = (this.perTenant.get(tenantId) ?? 0) - 1;
    if (count > 0) this.perTenant.set(tenantId, count);
    else this.perTenant.delete(tenantId);
    if (this.perTenant.size === 0) this.onIdle?.();
  }

  /** Refuses new calls, and waits for the open ones. */
  async drain(): Promise<void> {
    this.shutdown.abort();
    if (this.perTenant.size > 0) {
      await within(DRAIN_TIME, new Promise<void>((resolve) => (this.onIdle = resolve)), () => {});
    }
    await this.log.flush();
  }
}
