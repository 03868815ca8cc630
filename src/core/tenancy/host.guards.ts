import {
  type CanActivate,
  type ExecutionContext,
  Injectable,
  type OnModuleInit,
  Scope,
  type Type,
} from '@nestjs/common';
import { ContextIdFactory } from '@nestjs/core';
import { isObservable, lastValueFrom } from 'rxjs';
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
        typeof guard === 'function' ? this.prepare(guard) : guard,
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

  /** The host's own instance where it has one, since only its module can inject what it needs. */
  private async prepare(type: Type<CanActivate>): Promise<CanActivate | Type<CanActivate>> {
    const scope = this.scopeOf(type);
    if (scope === Scope.DEFAULT) return this.moduleRef.get(type, { strict: false });
    if (scope !== undefined) return type;

    // Nest runs no hook on what it only creates, and guards such as ThrottlerGuard rely on this one.
    const guard = await this.moduleRef.create<CanActivate & Partial<OnModuleInit>>(type);
    await guard.onModuleInit?.();
    return guard;
  }

  /** Undefined if no module provides it. */
  private scopeOf(type: Type<CanActivate>): Scope | undefined {
    try {
      return this.moduleRef.introspect(type).scope;
    } catch {
      return undefined;
    }
  }

  private forRequest(type: Type<CanActivate>, context: ExecutionContext): Promise<CanActivate> {
    const request = context.switchToHttp().getRequest<object>();
    const contextId = ContextIdFactory.getByRequest(request);
    this.moduleRef.registerRequestByContextId(request, contextId);
    return this.moduleRef.resolve(type, contextId, { strict: false });
  }
}

/** Runs the `guards` option on our routes, as `@UseGuards()` would on the host's own. */
@Injectable()
export class HostGuards implements CanActivate {
  constructor(private readonly chain: HostGuardChain) {}

  canActivate(context: ExecutionContext): Promise<boolean> {
    return this.chain.canActivate(context);
  }
}
