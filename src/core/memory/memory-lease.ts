import { SECOND } from '../common/duration';
import { McpCatalogError, limitExceeded } from '../common/errors';
import type { RequestMemory } from './request-memory';

/** How long a request waits for memory before it is refused. */
const BRIEF_WAIT = 2 * SECOND;

/** The memory that one body, call or reply holds. Sizes are in bytes of heap, as `parsedSize` counts. */
export class MemoryLease {
  size = 0;
  isHalfRead = false;
  /** Set while it waits for room. */
  stopWaiting: (() => void) | undefined;
  private holders = 1;

  constructor(
    private readonly memory: RequestMemory,
    readonly tenantId: string,
  ) {}

  /**
   * Brings the lease to this size. It returns a promise only if it must wait for room, and that
   * rejects with `limit_exceeded` if there is none within the time. `isHalfRead` says that it is for
   * a text which has not been parsed yet.
   */
  reserve(size: number, time = BRIEF_WAIT, isHalfRead = false): Promise<void> | undefined {
    if (this.holders === 0 || this.memory.tryResize(this, size, isHalfRead)) return undefined;
    return this.memory.wait(this, size, time, isHalfRead).then((granted) => {
      if (!granted) throw this.refusal(size);
    });
  }

  /** Counts memory that is in use already, so that the tenant's next requests wait for it. */
  charge(size: number): void {
    if (this.holders > 0) this.memory.resize(this, size);
  }

  /** Keeps the memory counted until `release` has been called once more. Undefined if it is too late. */
  retain(): this | undefined {
    if (this.holders === 0) return undefined;
    this.holders++;
    return this;
  }

  release(): void {
    if (this.holders === 0 || --this.holders > 0) return;
    this.stopWaiting?.();
    if (this.size > 0) this.memory.resize(this, 0);
  }

  private refusal(size: number): McpCatalogError {
    const needs = `This needs ${mebibytes(size)} of memory`;
    const all = `the ${mebibytes(this.memory.limit)} for requests`;
    if (this.memory.couldEverHold(size)) {
      const message = `${needs}, and this tenant's share of ${all} (maxMemoryBytes) has no room for that now.`;
      return limitExceeded(message, 1);
    }
    // It has no `retryAfter`, since trying again cannot help.
    const message = `${needs}, which is more than one request can have of ${all}. Raise maxMemoryBytes or the heap's limit.`;
    return new McpCatalogError('limit_exceeded', message);
  }
}

function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)} MiB`;
}
