import { getHeapStatistics } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { Settings } from '../options/settings';
import { HEAVY_SIZE, HeavyWork } from './heavy-work';
import { MemoryLease } from './memory-lease';
import { RequestMemory } from './request-memory';

/** The rest of the heap is for the host, for work in progress, and for garbage. */
const SHARE_OF_HEAP = 0.64;

/** How the budget is divided. */
const SHARES = { requests: 0.7, catalogs: 0.22, caches: 0.08 };

/**
 * The memory that tenants can make this process hold, counted in bytes of heap. It comes from the
 * heap's limit unless the option `maxMemoryBytes` is set.
 */
@Injectable()
export class MemoryBudget {
  /** For every tenant's tool lists and catalogs together. */
  readonly catalogBytes: number;
  /** For what can be made again at any time, such as compiled schemas and lists of resources. */
  readonly cacheBytes: number;
  private readonly requests: RequestMemory;
  private readonly heavyWork = new HeavyWork();

  constructor({ maxMemoryBytes }: Settings) {
    const total = maxMemoryBytes ?? getHeapStatistics().heap_size_limit * SHARE_OF_HEAP;
    this.requests = new RequestMemory(Math.floor(total * SHARES.requests));
    this.catalogBytes = Math.floor(total * SHARES.catalogs);
    this.cacheBytes = Math.floor(total * SHARES.caches);
  }

  /** Binds `lease` and `turn` to one tenant, for code that is not given the tenant's id. */
  of(tenantId: string): TenantMemory {
    return new TenantMemory(this, tenantId);
  }

  /** An empty claim on the tenant's share of the memory for bodies, arguments and results. */
  lease(tenantId: string): MemoryLease {
    this.heavyWork.notice(tenantId);
    return new MemoryLease(this.requests, tenantId);
  }

  /**
   * Await this before a step that works through a value of this parsed size. It returns a promise
   * only if the step is heavy, and so must take its turn.
   */
  turn(tenantId: string, size: number): Promise<void> | undefined {
    return size < HEAVY_SIZE ? undefined : this.heavyWork.turn(tenantId);
  }
}

/** One tenant's part of the budget. */
export class TenantMemory {
  constructor(
    private readonly budget: MemoryBudget,
    private readonly tenantId: string,
  ) {}

  lease(): MemoryLease {
    return this.budget.lease(this.tenantId);
  }

  turn(size: number): Promise<void> | undefined {
    return this.budget.turn(this.tenantId, size);
  }
}
