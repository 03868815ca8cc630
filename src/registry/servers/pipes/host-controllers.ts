import { Injectable, UseInterceptors } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { callerInterceptor } from './caller.interceptor';
import { takesSubmissions } from './definition-body.decorator';
import { DefinitionPipe } from './definition.pipes';

const intercepted = new WeakSet<object>();

/**
 * Puts `callerInterceptor` on the controllers of each host module that uses one of our pipes. A
 * global interceptor would slow every route, and a request-scoped pipe would have Nest make the
 * host's controller anew for each request.
 */
@Injectable()
export class HostControllers {
  /** A lifecycle hook would be too late: by then Nest has built its routes. */
  constructor(modules: ModulesContainer) {
    for (const { injectables, controllers } of modules.values()) {
      const enhancers = [...injectables.values()];
      if (!enhancers.some(({ metatype }) => metatype?.prototype instanceof DefinitionPipe))
        continue;
      for (const { metatype } of controllers.values()) {
        if (!metatype || intercepted.has(metatype) || takesSubmissions(metatype)) continue;
        intercepted.add(metatype);
        UseInterceptors(callerInterceptor)(metatype);
      }
    }
  }
}
