import { RequestMethod } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { RequiredRole } from '../../src/core/tenancy/tenant.guard';

/** Every guarded route of the REST API in a running app, as `{ method, path, role }`. */
export function guardedRoutes(app) {
  const controllers = [...app.get(ModulesContainer).values()]
    .flatMap((module) => [...module.controllers.keys()])
    .filter((controller) => String(Reflect.getMetadata('path', controller)).startsWith('api'));
  return guardedRoutesOf(controllers);
}

/** The same for some controllers. */
export function guardedRoutesOf(controllers) {
  return controllers.flatMap((controller) =>
    Object.getOwnPropertyNames(controller.prototype).flatMap((name) => {
      const read = (key) => Reflect.getMetadata(key, controller.prototype[name]);
      const [, ...segments] = `${Reflect.getMetadata('path', controller)}/${read('path')}`
        .split('/')
        .filter(Boolean);
      const role = read(RequiredRole.KEY);
      return role ? { method: RequestMethod[read('method')], path: segments.join('/'), role } : [];
    }),
  );
}
