import {
  type CanActivate,
  type ExecutionContext,
  Injectable,
  type OnModuleInit,
  type Type,
} from '@nestjs/common';
import { ContextIdFactory } from '@nestjs/core';
import { isObservable, lastValueFrom } from 'rxjs';
import { hostInstance } from '../options/host-instances';
import { HostModuleRef } from '../options/options.module';
import { Settings } from '../options/settings';

/** The instances of the `guards` option, made once for all of our controllers. */
@Injectable()
export class HostGuardChain implements CanActivate, OnModuleInit {
  /**
   * Guard instances. A request-scoped guard stays a class here, and is resolved for each request.
   */
  private guards?: Settings['guards'];

  constructor(
    private readonly settings: Settings,
    private readonly moduleRef: HostModuleRef,
  ) {}

  async onModuleInit(): Promise<void> {
    this.guards = await Promise.all(
      this.settings.guards.map(async (guard) =>
        typeof guard === 'function'
          ? ((await hostInstance(this.moduleRef, guard)) ?? guard)
          : guard,
      ),
    );
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    if (!this.guards) return false;
    for (const entry of this.guards) {
      const guard = typeof entry === 'function' ? await this.forRequest(entry, context) : entry;
      const verdict = await guard.canActivate(context);
      if (!(isObservable(verdict) ? await lastValueFrom(verdict) : verdict)) return false;
    }
    return true;
  }

  private forRequest(type: Type<CanActivate>, context: ExecutionContext): Promise<CanActivate> {
    const request = context.switchToHttp().getRequest<object>();
    const contextId = ContextIdFactory.getByRequest(request);
    this.moduleRef.registerRequestByContextId(request, contextId);
    return this.moduleRef.resolve(type, contextId, { strict: false });
  }
}

/**
 * Runs the `guards` option on our routes, as `@UseGuards()` would on the host's own. Nest makes one
 * of these for each module with controllers, so the instances are kept in `HostGuardChain`.
 */
@Injectable()
export class HostGuards implements CanActivate {
  constructor(private readonly chain: HostGuardChain) {}

  canActivate(context: ExecutionContext): Promise<boolean> {
    return this.chain.canActivate(context);
  }
}
