import {
  type CanActivate,
  type ExecutionContext,
  Injectable,
  createParamDecorator,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { McpCaller, McpRole } from '../common/caller';
import { McpCatalogError } from '../common/errors';
import { Settings } from '../options/settings';
import { requireRole } from './roles';

const CALLER = Symbol('McpCaller');

interface GuardedRequest {
  [CALLER]?: McpCaller;
}

/** The least role that may use a route. A route that names none is for admins. */
export const RequiredRole = Reflector.createDecorator<McpRole>();

/** Asks the host who is calling, and checks the route's role. */
@Injectable()
export class TenantGuard implements CanActivate {
  constructor(
    private readonly settings: Settings,
    private readonly reflector: Reflector,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<GuardedRequest>();
    const resolved = await this.settings.resolveCaller?.(request);
    if (!resolved) {
      throw new McpCatalogError('unauthenticated', 'Sign in, or send valid credentials.');
    }
    const caller: McpCaller = {
      tenantId: idOf(resolved.tenantId),
      userId: idOf(resolved.userId),
      role: resolved.role,
      toolset: resolved.toolset ?? undefined,
    };
    requireRole(caller, this.reflector.get(RequiredRole, context.getHandler()) ?? 'admin');
    request[CALLER] = caller;
    return true;
  }
}

/** Hosts often number their users and tenants. */
function idOf(id: string): string {
  return Number.isSafeInteger(id) ? String(id) : id;
}

export function callerOf(context: ExecutionContext): McpCaller {
  const caller = context.switchToHttp().getRequest<GuardedRequest>()[CALLER];
  if (!caller) throw new Error('This route reads its caller but is not behind TenantGuard.');
  return caller;
}

/** The caller that `TenantGuard` resolved. */
export const Caller = createParamDecorator((_, context: ExecutionContext) => callerOf(context));
