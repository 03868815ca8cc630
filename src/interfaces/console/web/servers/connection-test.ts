import type { McpServer } from '../../../../registry/servers/server-definition';
import type { McpTestResult } from '../../../../remote/discovery/server-tester';
import { request } from '../api/client';
import { changedFields } from '../ui/edited';
import { takesSignIn } from './consequences';
import { policyValuesOf } from './policy-values';
import { type ServerKind, routeOf } from './server-routes';
import { type ServerValues, definitionOf, valuesOf } from './server-values';

export interface TestOutcome extends McpTestResult {
  /** Set if the stored server was tried, and not the form's definition. */
  isOfStored?: boolean;
}

/** Whether the form changes nothing about how the server is reached. */
function keepsConnection(values: ServerValues, stored: McpServer): boolean {
  const harmless = ['description', 'sessionScope', 'forwardMeta', ...Object.keys(policyValuesOf())];
  return Object.keys(changedFields(valuesOf(stored), values)).every((it) => harmless.includes(it));
}

/** A sign-in and a user's own key belong to the stored server, so only a refresh of it can try them. */
export async function testConnection(
  kind: ServerKind,
  values: ServerValues,
  stored?: McpServer,
): Promise<TestOutcome> {
  const needsStored = stored?.enabled && (takesSignIn(stored) || stored.userHeaders.length > 0);
  if (needsStored && keepsConnection(values, stored)) {
    await request('POST', `${routeOf(stored)}/refresh`);
    const { status } = await request<McpServer>('GET', routeOf(stored));
    return { ...status, tools: [], isOfStored: true };
  }
  const body = { ...definitionOf(values, stored), name: stored?.name };
  return request<McpTestResult>('POST', `${kind.api}/test`, { body });
}
