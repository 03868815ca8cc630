import {
  type CanActivate,
  type ExecutionContext,
  Injectable,
  createParamDecorator,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { type McpCaller, type McpRole, ROLES } from '../common/caller';
import { McpCatalogError } from '../common/errors';
import { Settings } from '../options/settings';
import { asHttpRefusal } from './refusal';
import { requireRole } from './roles';

const CALLER = Symbol('McpCaller');

interface GuardedRequest {
  [CALLER]?: McpCaller;
}

/** The least role that may use a route, or every route of a controller. The default is `admin`. */
export const RequiredRole = Reflector.createDecorator<McpRole>({
  transform(role) {
    if (ROLES.includes(role)) return role;
    throw new Error(`@RequiredRole() takes one of ${ROLES.join(', ')}.`);
  },
});

/** Asks `resolveCaller` who is calling. Answers 401 if nobody is, and 403 below the `RequiredRole`. */
@Injectable()
export class TenantGuard implements CanActivate {
  constructor(
    private readonly settings: Settings,
    private readonly reflector: Reflector,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<GuardedRequest>();
    if (!this.settings.resolveCaller)
      throw new Error('TenantGuard needs the option resolveCaller.');
    try {
      const resolved = await this.settings.resolveCaller(request);
      if (!resolved) {
        throw new McpCatalogError('unauthenticated', 'Sign in, or send valid credentials.');
      }
      const caller: McpCaller = {
        tenantId: idOf(resolved.tenantId),
        userId: idOf(resolved.userId),
        role: resolved.role,
        toolset: resolved.toolset ?? undefined,
        groups: groupsOf(resolved.groups),
      };
      requireRole(caller, this.requiredRole(context));
      request[CALLER] = caller;
      return true;
    } catch (error) {
      throw asHttpRefusal(error);
    }
  }

  private requiredRole(context: ExecutionContext): McpRole {
    return (
      this.reflector.get(RequiredRole, context.getHandler()) ??
      this.reflector.get(RequiredRole, context.getClass()) ??
      'admin'
    );
  }
}

/** Many hosts identify users and tenants by numbers, which we keep as text. */
function idOf(id: string): string {
  return Number.isSafeInteger(id) ? String(id) : id;
}

/** Anything but a list is left for `requireRole` to refuse. */
function groupsOf(groups: McpCaller['groups']): McpCaller['groups'] {
  return Array.isArray(groups) ? groups.map(idOf) : (groups ?? undefined);
}

/** The caller that `TenantGuard` resolved, or undefined on a route without that guard. */
export function guardedCaller(context: ExecutionContext): McpCaller | undefined {
  return context.switchToHttp().getRequest<GuardedRequest>()[CALLER];
}

export function callerOf(context: ExecutionContext): McpCaller {
  const caller = guardedCaller(context);
  if (!caller) throw new Error('This route reads its caller but is not behind TenantGuard.');
  return caller;
}

/** Gives a handler's parameter the `McpCaller` that `TenantGuard` resolved. */
export const Caller = createParamDecorator((_, context: ExecutionContext) => callerOf(context));
