import {
  type CanActivate,
  type ExecutionContext,
  Injectable,
  UnauthorizedException,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { parseCookie } from 'cookie';
import { jwtVerify } from 'jose';
import { isPublicMcpRoute } from 'nestjs-mcp-catalog';

/** The product's own sign-in: a JWT with `sub`, `org`, `isOwner` and `teams`, in a header or a cookie. */
@Injectable()
export class JwtGuard implements CanActivate {
  private readonly secret = Buffer.from(process.env.JWT_SECRET ?? '');

  constructor(private readonly reflector: Reflector) {
    if (this.secret.length < 32) throw new Error('Set JWT_SECRET to at least 32 characters.');
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    if (isPublicMcpRoute(context)) return true;
    if (this.reflector.get('isPublic', context.getClass())) return true;
    const request = context.switchToHttp().getRequest();
    const { authorization, cookie = '' } = request.headers;
    const token = authorization?.replace(/^Bearer /i, '') ?? parseCookie(cookie).session;
    const rules = { algorithms: ['HS256'], requiredClaims: ['sub', 'org', 'exp'] };
    try {
      request.user = (await jwtVerify(token, this.secret, rules)).payload;
    } catch {
      throw new UnauthorizedException();
    }
    return true;
  }
}
