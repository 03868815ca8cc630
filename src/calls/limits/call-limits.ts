import { Injectable } from '@nestjs/common';
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import type { McpCancelSignal } from '../../core/common/cancellation';
import { SECOND, timerDelay } from '../../core/common/duration';
import { McpCatalogError, cancelled, limitExceeded } from '../../core/common/errors';
import { Settings } from '../../core/options/settings';

/** The calls to one server: those that run, and those that wait their turn in order. */
interface Lane {
  running: number;
  waiting: Set<() => void>;
}

/** How much may be asked of a server, and by a tenant. Each replica counts for itself. */
@Injectable()
export class CallLimits {
  private readonly lanes = new Map<string, Lane>();
  private readonly perServer?: RateLimiterMemory;
  private readonly perTenant?: RateLimiterMemory;

  constructor(private readonly settings: Settings) {
    const perMinute = (points?: number) =>
      points ? new RateLimiterMemory({ points, duration: 60 }) : undefined;
    this.perServer = perMinute(settings.maxCallsPerMinutePerServer);
    this.perTenant = perMinute(settings.maxCallsPerMinutePerTenant);
  }

  /** Counts a request against the server's rate and the tenant's. A refused request counts against neither. */
  async spend(tenantId: string, serverId?: string): Promise<void> {
    const { perServer, perTenant } = this;
    if (perServer && serverId) await consume(perServer, serverId, 'maxCallsPerMinutePerServer');
    try {
      if (perTenant) await consume(perTenant, tenantId, 'maxCallsPerMinutePerTenant');
    } catch (error) {
      if (serverId) await perServer?.reward(serverId);
      throw error;
    }
  }

  /** Takes a place in a lane, to be given up with `leave`. Returns a promise only if it must wait. */
  enter(laneId: string, signal?: McpCancelSignal): Promise<void> | undefined {
    const { maxCallsInFlightPerServer, maxQueuedCallsPerServer, toolCallTimeout } = this.settings;
    const lane = this.lanes.get(laneId) ?? { running: 0, waiting: new Set() };
    this.lanes.set(laneId, lane);
    if (lane.running < maxCallsInFlightPerServer) {
      lane.running++;
      return undefined;
    }
    if (lane.waiting.size >= maxQueuedCallsPerServer) throw busy();

    return new Promise((resolve, reject) => {
      const stopWaiting = (error?: Error) => {
        lane.waiting.delete(admit);
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        if (error) reject(error);
        else resolve();
      };
      const admit = () => stopWaiting();
      const cancel = () => stopWaiting(cancelled());
      const timer = setTimeout(() => stopWaiting(busy()), timerDelay(toolCallTimeout));
      signal?.addEventListener('abort', cancel);
      lane.waiting.add(admit);
      if (signal?.aborted) cancel();
    });
  }

  leave(laneId: string): void {
    const lane = this.lanes.get(laneId);
    const [admitNext] = lane?.waiting ?? [];
    if (admitNext) admitNext();
    else if (lane && --lane.running === 0) this.lanes.delete(laneId);
  }
}

function busy(): McpCatalogError {
  const message = 'Too many calls are waiting for this server. Try again shortly.';
  return limitExceeded(message, 1);
}

async function consume(limiter: RateLimiterMemory, key: string, option: keyof Settings) {
  try {
    await limiter.consume(key);
  } catch (refusal) {
    if (!(refusal instanceof RateLimiterRes)) throw refusal;
    // rate-limiter-flexible also counts a refused call, so give that point back.
    await limiter.reward(key);
    const retryAfter = Math.max(1, Math.ceil(refusal.msBeforeNext / SECOND));
    const message = `The limit of ${limiter.points} calls a minute (${option}) is reached. Try again in ${retryAfter} s.`;
    throw limitExceeded(message, retryAfter);
  }
}
