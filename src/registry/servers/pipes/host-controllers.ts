import { Injectable, UseInterceptors } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { RequestMemoryGuard } from '../../../core/http/request-memory.guard';
import { TenantGuard } from '../../../core/tenancy/tenant.guard';
import { callerInterceptor } from './caller.interceptor';
import { takesSubmissions } from './definition-body.decorator';
import { DefinitionPipe } from './definition.pipes';

const intercepted = new WeakSet<object>();

/**
 * Puts `callerInterceptor` on the controllers of each host module that uses our guard or pipes. A
 * global interceptor would slow every route, and a request-scoped pipe would have Nest make the
 * host's controller anew for each request.
 */
@Injectable()
export class HostControllers {
  /** A lifecycle hook would be too late: by then Nest has built its routes. */
  constructor(modules: ModulesContainer) {
    for (const { injectables, controllers } of modules.values()) {
      const enhancers = [...injectables.values()];
      const usesPipe = enhancers.some(
        ({ metatype }) => metatype?.prototype instanceof DefinitionPipe,
      );
      // A pipe of the host's own, or a global one, may use ours without Nest knowing.
      const usesGuard =
        enhancers.some(({ metatype }) => metatype === TenantGuard) &&
        !enhancers.some(({ metatype }) => metatype === RequestMemoryGuard);
      if (!usesPipe && !usesGuard) continue;
      for (const { metatype } of controllers.values()) {
        if (!metatype || intercepted.has(metatype) || takesSubmissions(metatype)) continue;
        intercepted.add(metatype);
        UseInterceptors(callerInterceptor)(metatype);
      }
    }
  }
}
