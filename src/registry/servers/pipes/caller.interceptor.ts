import { AsyncLocalStorage } from 'node:async_hooks';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { type Observable, finalize } from 'rxjs';
import type { McpCaller } from '../../../core/common/caller';
import { guardedCaller } from '../../../core/tenancy/tenant.guard';

/**
 * Lets a pipe know who is calling. Nest gives a pipe only the value, and a host's `ValidationPipe`
 * may have replaced even that with a copy, so the caller travels in the asynchronous context.
 */
class CallerInterceptor implements NestInterceptor {
  private readonly storage = new AsyncLocalStorage<McpCaller | undefined>();
  private openRequests = 0;

  /** Undefined on a route without `TenantGuard`. */
  get caller(): McpCaller | undefined {
    return this.storage.getStore();
  }

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const caller = context.getType() === 'http' ? guardedCaller(context) : undefined;
    this.openRequests++;
    return this.storage.run(caller, () => next.handle()).pipe(finalize(() => this.leave()));
  }

  /** Before Node 24, a storage slows every promise in the process for as long as it is enabled. */
  private leave(): void {
    if (--this.openRequests === 0) this.storage.disable();
  }
}

/** There is one for the process, because it is attached to classes, which several apps can share. */
export const callerInterceptor = new CallerInterceptor();
