import { applyDecorators } from '@nestjs/common';
import { Transform } from 'class-transformer';
import type { McpCaller } from '../common/caller';
import { isObject } from '../common/json/json';
import { spelledAsIn } from '../common/text';
import { Satisfies } from '../common/validation';
import { ID_LIMITS, hasRole, isId } from './roles';

/** From the loosest to the strictest. */
const WORDS = ['Requester', 'Operator', 'Other'] as const;
const MAX_GROUPS = 100;

/**
 * Who may decide an approval. `Operator` is any operator, `Requester` also the user who asked,
 * `Other` an operator who did not ask, and `{ groups }` a member of one of them.
 */
export type McpApprovers = (typeof WORDS)[number] | { groups: string[] };

/** A request for approval, as far as it matters to who may decide it. All of `approvers` must be met. */
interface DecidableRequest {
  userId: string;
  approvers: readonly McpApprovers[];
}

export function isApprover(caller: McpCaller, { userId, approvers }: DecidableRequest): boolean {
  if (caller.toolset !== undefined || !hasRole(caller, 'agent')) return false;
  const isOperator = hasRole(caller, 'operator');
  const isRequester = caller.userId === userId;
  return approvers.every((needed) => {
    if (needed === 'Operator') return isOperator;
    if (needed === 'Requester') return isOperator || isRequester;
    if (needed === 'Other') return isOperator && !isRequester;
    return needed.groups.some((group) => caller.groups?.includes(group));
  });
}

/** Whether everyone who meets `one` also meets `other`. */
export function isAsStrict(one: McpApprovers, other: McpApprovers): boolean {
  if (typeof one === 'string')
    return typeof other === 'string' && WORDS.indexOf(one) >= WORDS.indexOf(other);
  return typeof other !== 'string' && one.groups.every((group) => other.groups.includes(group));
}

/** Merges requirements that must all be met. It keeps the strictest word, and each list of groups once, sorted. */
export function combineApprovers(all: McpApprovers[]): McpApprovers[] {
  const word = WORDS.findLast((it) => all.includes(it));
  const lists = all.filter((it) => typeof it !== 'string').map((it) => JSON.stringify(it.groups));
  const groups = [...new Set(lists)]
    .toSorted()
    .map((it) => ({ groups: JSON.parse(it) as string[] }));
  return word ? [word, ...groups] : groups;
}

/** Words for a message, such as "an operator who is also a member of finance". */
export function describeApprovers(approvers: readonly McpApprovers[]): string {
  const words = {
    Requester: 'the user who asked or an operator',
    Operator: 'an operator',
    Other: 'an operator other than the user who asked',
  };
  return approvers
    .map((it) => (typeof it === 'string' ? words[it] : `a member of ${it.groups.join(' or ')}`))
    .join(' who is also ');
}

/** Group names without the spaces around them, sorted, and each only once. */
export function tidyApprovers(approvers: McpApprovers): McpApprovers {
  if (typeof approvers === 'string') return approvers;
  return { groups: [...new Set(approvers.groups.map((group) => group.trim()))].toSorted() };
}

/** Checks a DTO's field, whose word is read in any letter case. */
export function IsApprovers(): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }: { value: string }) => spelledAsIn(WORDS, value)),
    Satisfies(
      (value) => WORDS.some((word) => word === value) || isGroups(value),
      `must be Operator, Requester, Other or { groups }, a list of 1 to ${MAX_GROUPS} strings of 1 to 256 characters`,
      { properties: { groups: { minItems: 1, maxItems: MAX_GROUPS, items: ID_LIMITS } } },
    ),
  );
}

function isGroups(value: unknown): boolean {
  if (!isObject(value) || Object.keys(value).length !== 1) return false;
  const { groups } = value;
  return (
    Array.isArray(groups) &&
    groups.length > 0 &&
    groups.length <= MAX_GROUPS &&
    groups.every((group) => isId(group) && group.trim() !== '')
  );
}
