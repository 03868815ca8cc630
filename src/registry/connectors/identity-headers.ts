import querystring from 'node:querystring';
import { Logger } from '@nestjs/common';
import { z } from 'zod';
import { McpCaller } from '../../core/common/caller';
import { describeProblems, messageOf, misconfigured } from '../../core/common/errors';
import { isObject } from '../../core/common/json/json';
import { isIdentityToken } from '../servers/rules/credential-names';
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

/** What tells a connector who is calling. It is made anew for each operation. */
export interface Identity {
  /** Names and values in turn. Empty values are left out. */
  headers: string[];
  /** The values among them that are credentials, and must be scrubbed from replies. */
  tokens: string[];
}

const logger = new Logger('McpConnectors');

/** Discovery lists a connector for a whole tenant, so it has no user. */
export function discoveryCaller(tenantId: string): McpCaller {
  return { tenantId, userId: '', role: 'reader', groups: [] };
}

export async function identityOf(
  { name, identityHeaders = {} }: Connector,
  caller: McpCaller,
): Promise<Identity> {
  if (typeof identityHeaders !== 'function') {
    const headers = Object.entries(identityHeaders).flatMap(([header, field]) => {
      const value = [caller[field] ?? []]
        .flat()
        .map((id) => escape(id, field === 'groups'))
        .join();
      return value ? [header, value] : [];
    });
    return { headers, tokens: [] };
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
    const ownIds = CALLER_FIELDS.flatMap((field) => caller[field] ?? []);
    const tokens = headers
      .filter(([header, value]) => !ownIds.includes(value) && isIdentityToken(header, value))
      .map(([, value]) => value);
    return { headers: headers.flat(), tokens };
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
