import { type OnModuleInit, Scope, type Type } from '@nestjs/common';
import { HostModuleRef } from './options.module';

/**
 * An instance of one of the host's classes: its own where it has one, since only its module can inject
 * what that needs. Undefined if the class is made anew for each request.
 */
export async function hostInstance<Instance extends object>(
  moduleRef: HostModuleRef,
  type: Type<Instance>,
): Promise<Instance | undefined> {
  const scope = scopeOf(moduleRef, type);
  if (scope === Scope.DEFAULT) return moduleRef.get(type, { strict: false });
  if (scope !== undefined) return undefined;
  // Nest runs no hook on what it only creates, and guards such as ThrottlerGuard rely on this one.
  const instance = await moduleRef.create<Instance & Partial<OnModuleInit>>(type);
  await instance.onModuleInit?.();
  return instance;
}

/** Undefined if no module provides it. */
function scopeOf(moduleRef: HostModuleRef, type: Type): Scope | undefined {
  try {
    return moduleRef.introspect(type).scope;
  } catch {
    return undefined;
  }
}
