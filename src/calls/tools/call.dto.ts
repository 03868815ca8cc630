import { Allow, IsBoolean } from 'class-validator';
import type { Duration } from '../../core/common/duration';
import type { JsonObject } from '../../core/common/json/json';
import { Omittable } from '../../core/common/validation';
import type { McpCallContext } from '../../core/options/interceptor';
import type { McpToolsetRef } from '../restrictions/toolset';

// Five fields pass unchecked here, since every interface must check them alike: `readArguments`
// checks `arguments`, `Restrictions` checks `toolset`, `readContext` checks `context`,
// `forwardedMeta` checks `_meta`, and `CallPath` checks `waitForApproval`.
/** The body of a call. */
export class CallDto {
  /** Default `{}`. */
  @Allow()
  arguments?: JsonObject;

  /** Refuses a tool outside this toolset: the name of a stored one, or a definition. */
  @Allow()
  toolset?: McpToolsetRef;

  /** Holds the request until the approval is decided, or for at most this long. Default false. */
  @Allow()
  waitForApproval?: boolean | Duration;

  /** Which agent, run and tool call this belongs to. It is logged. */
  @Allow() context?: McpCallContext;

  /** Your own keys for the request's `_meta`. The server gets those that its `forwardMeta` lists. */
  @Allow() _meta?: JsonObject;

  /** In an event stream, passes the server's questions on instead of declining them. Default false. */
  @Omittable()
  @IsBoolean()
  elicitation?: boolean;
}
