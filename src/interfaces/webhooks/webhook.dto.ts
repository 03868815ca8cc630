import { IsBoolean } from 'class-validator';
import { type FieldProblem, invalid } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import { IsText, Omittable, Satisfies, inspectDto, isText } from '../../core/common/validation';
import type { AddressGuard } from '../../core/outbound/address-guard';
import { isEventPattern } from './event-types';
import type { McpWebhookDefinition } from './webhook';

const MAX_EVENTS = 50;

const isEventList = (value: unknown) =>
  Array.isArray(value) &&
  value.length > 0 &&
  value.length <= MAX_EVENTS &&
  value.every((type) => isText(type, 100));

export class WebhookDto implements McpWebhookDefinition {
  static readonly readOnlyFields = [
    'name',
    'origin',
    'version',
    'createdAt',
    'updatedAt',
    'status',
  ];

  /** Needed for a new webhook. It is never shown again, so leave it out to keep it. */
  @Omittable()
  @IsText(2048)
  url?: string;

  /** Types of the feed's items, or patterns such as `approval.*` and `*`. */
  @Satisfies(
    isEventList,
    `must be a list of 1 to ${MAX_EVENTS} event types, such as ["approval.*"]`,
    { minItems: 1, maxItems: MAX_EVENTS },
  )
  events!: string[];

  /** While it is false, events wait. Default true. */
  @Omittable()
  @IsBoolean({ message: 'must be true or false' })
  enabled?: boolean;
}

/** Checks a definition, fills in its defaults and drops repeats. */
export function readWebhook(input: unknown, guard: AddressGuard) {
  const { dto, problems } = inspectDto(WebhookDto, input);
  const { url, events: typed = [], enabled = true } = dto as Partial<WebhookDto>;
  const events = [...new Set(typed.map((type) => type.trim().toLowerCase()))];
  const urlProblem = url === undefined ? undefined : problemWithUrl(url, guard);
  if (urlProblem) problems.push({ field: 'url', message: urlProblem });
  problems.push(...events.filter((type) => !isEventPattern(type)).map(unknownType));
  if (problems.length > 0) throw invalid(problems);
  return { url, events, enabled };
}

/** It is worded to follow the word "url", and never repeats the URL. */
export function problemWithUrl(text: string, guard: AddressGuard): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return 'must be an https URL';
  if (url.username || url.password) return 'must have no user name or password';
  const problem = guard.problemWith(url);
  if (problem || guard.mayCarryCredentials(url)) return problem;
  return 'must be https, unless its host is in allowedPrivateHosts';
}

function unknownType(type: string): FieldProblem {
  const hint = isEventPattern(`audit.${type}`)
    ? `did you mean audit.${type}`
    : 'use one such as call.finished, approval.requested, approval.* or audit.*';
  return {
    field: 'events',
    message: `has "${excerpt(type, 60)}", which is no event type; ${hint}`,
  };
}
