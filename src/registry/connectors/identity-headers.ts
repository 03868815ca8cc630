import querystring from 'node:querystring';
import { Logger } from '@nestjs/common';
import { z } from 'zod';
import { McpCaller } from '../../core/common/caller';
import { describeProblems, messageOf, misconfigured } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { HEADER_VALUE, headerNameProblems } from '../servers/rules/header-rules';
import { Connector, McpIdentityHeaders } from './connector';

const CALLER_FIELDS = ['tenantId', 'userId', 'role', 'groups'] as const;

export const IDENTITY_HEADERS = z.custom<McpIdentityHeaders>(
  (value) =>
    typeof value === 'function' ||
    (isObject(value) &&
      Object.values(value).every((field) => CALLER_FIELDS.includes(field as never))),
  { error: `must be a function, or map header names to ${CALLER_FIELDS.join(', ')}` },
);

const logger = new Logger('McpConnectors');

/** Discovery lists a connector for a whole tenant, so it has no user. */
export function discoveryCaller(tenantId: string): McpCaller {
  return { tenantId, userId: '', role: 'reader', groups: [] };
}

/** The headers that tell a connector who is calling, as names and values in turn. Empty ones are left out. */
export async function identityHeadersOf(
  { name, identityHeaders = {} }: Connector,
  caller: McpCaller,
): Promise<string[]> {
  if (typeof identityHeaders !== 'function') {
    return Object.entries(identityHeaders).flatMap(([header, field]) => {
      const value = [caller[field] ?? []]
        .flat()
        .map((id) => escape(id, field === 'groups'))
        .join();
      return value ? [header, value] : [];
    });
  }
  try {
    const headers = Object.entries(await identityHeaders(caller)).filter(
      (entry): entry is [string, string] => Boolean(entry[1]),
    );
    const values = new Map(headers);
    const problems = headerNameProblems({ header: [...values.keys()] }, (_, header) => {
      const value = values.get(header);
      return typeof value === 'string' && HEADER_VALUE.test(value)
        ? undefined
        : 'must be one line of printable Latin-1 text';
    });
    if (problems.length > 0) throw new Error(describeProblems(problems));
    return headers.flat();
  } catch (error) {
    logger.error(`identityHeaders of the connector "${name}" failed: ${messageOf(error)}`);
    throw misconfigured('The application could not tell this connector who is calling.');
  }
}

/** Percent-encodes what a header cannot carry, and `%` itself, so that two ids never read alike. */
function escape(id: string, isInList: boolean): string {
  const unsafe = isInList ? /[^\x20-\x7e]|^ | $|[%,]/gu : /[^\x20-\x7e]|^ | $|%/gu;
  return id.replace(unsafe, (character) => querystring.escape(character));
}
