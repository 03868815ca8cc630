import type { ServerResponse } from 'node:http';
import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { McpCatalogError, cancelled } from '../common/errors';
import { MemoryBudget, type TenantMemory } from '../memory/memory-budget';
import type { MemoryLease } from '../memory/memory-lease';
import {
  COUNTED_AT_ONCE,
  hasManyValues,
  parseInTurns,
  sizeInTurns,
} from '../memory/parse-in-turns';
import { parsedSize, textSize } from '../memory/parsed-size';
import { callerOf } from '../tenancy/tenant.guard';
import { parseAhead } from './body-json';
import { bodyText, discardBody, postponedBytes, readPostponedBody } from './body-reader';
import { type HttpReply, type HttpRequest, rawRequest, rawResponse } from './platform';
import { countOutputAgainst, whenClosed } from './unsent-output';

/** A body of up to this many characters is parsed without being counted. */
const SMALL_BODY = 1024;

const leases = new WeakMap<object, MemoryLease>();

/**
 * Lets a request's body be read and parsed only within its tenant's share of memory, which it then
 * holds until the response is over. It comes right after `TenantGuard`.
 */
@Injectable()
export class RequestMemoryGuard implements CanActivate {
  constructor(private readonly budget: MemoryBudget) {}

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const http = context.switchToHttp();
    const request = http.getRequest<HttpRequest>();
    const response = rawResponse(http.getResponse<HttpReply>());
    const memory = this.budget.of(callerOf(context).tenantId);
    countOutputAgainst(response, memory);
    const isSmall = postponedBytes(request) === undefined && lengthOf(request) <= SMALL_BODY;
    return isSmall || this.admit(request, response, memory);
  }

  private async admit(request: HttpRequest, response: ServerResponse, memory: TenantMemory) {
    const lease = memory.lease();
    whenClosed(response, () => lease.release());
    try {
      const unread = postponedBytes(request);
      if (unread !== undefined) {
        await lease.reserve(unread);
        await readPostponedBody(request);
      }
      const text = bodyText(request);
      await memory.turn(textSize(text.length));
      const isWanted = () => !response.destroyed;
      const size =
        text.length > COUNTED_AT_ONCE
          ? await sizeInTurns(text, memory, isWanted)
          : parsedSize(text);
      await lease.reserve(size);
      await memory.turn(size);
      if (hasManyValues(text, size)) {
        await parseAhead(request, parseInTurns(text, memory, isWanted));
      }
    } catch (error) {
      if (error instanceof McpCatalogError) discardBody(request, error);
      throw error;
    }
    // The lease has ended with the connection, so the body must not be parsed.
    if (response.destroyed) throw cancelled();
    leases.set(rawRequest(request), lease);
    return true;
  }
}

/** The lease that counts a request's parsed body. A small body has none. */
export function bodyLease(request: HttpRequest): MemoryLease | undefined {
  return leases.get(rawRequest(request));
}

function lengthOf(request: HttpRequest): number {
  const { headers } = rawRequest(request);
  return headers['transfer-encoding'] ? Infinity : Number(headers['content-length'] ?? 0);
}
