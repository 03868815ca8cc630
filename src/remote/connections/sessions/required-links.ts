import { McpCatalogError } from '../../../core/common/errors';
import { isObject } from '../../../core/common/json/json';
import { RPC } from '../../../core/common/rpc-codes';
import { excerpt } from '../../../core/common/text';
import type { RemoteCall } from '../remote-call';
import { remoteCode } from '../transport/refusal';
import { elicit } from './elicitation';

/** A person may agree to open a link and not have finished there, so they are asked again. */
export const MAX_LINK_ROUNDS = 3;
const MAX_LINKS = 8;
const WEB_LINK = /^https?:\/\/\S{1,4096}$/i;

/**
 * Takes over after a request has failed. If the server first needs the user to open a link, the
 * caller is asked and the request is sent again. Any other error is thrown as it is.
 */
export async function retryAfterLinks<Result>(
  failure: unknown,
  call: RemoteCall,
  send: () => Promise<Result>,
): Promise<Result> {
  for (let round = 0, error = failure; ; round++) {
    const links = linksIn(error);
    if (links.length === 0) throw error;
    const mayAsk = round < MAX_LINK_ROUNDS && !call.sent;
    if (!mayAsk || !(await acceptsAll(links, call)))
      throw errorWithLinks(links, error as McpCatalogError);
    try {
      return await send();
    } catch (next) {
      error = next;
    }
  }
}

type Link = ReturnType<typeof linksIn>[number];

function linksIn(error: unknown) {
  if (remoteCode(error) !== RPC.urlElicitationRequired) return [];
  const { data, message } = (error as McpCatalogError).details.remote!;
  // Some servers give the one link in place of a list.
  const listed = isObject(data) ? [data.elicitations ?? data].flat() : [];
  return listed
    .filter(isObject)
    .filter(({ url }) => typeof url === 'string' && WEB_LINK.test(url))
    .slice(0, MAX_LINKS)
    .map((link, index) => ({
      mode: 'url',
      url: link.url as string,
      message: typeof link.message === 'string' ? link.message : message,
      elicitationId: typeof link.elicitationId === 'string' ? link.elicitationId : String(index),
    }));
}

async function acceptsAll(links: Link[], call: RemoteCall): Promise<boolean> {
  for (const link of links) {
    if ((await call.wait(elicit(link, call, {}))).action !== 'accept') return false;
  }
  return true;
}

function errorWithLinks(links: Link[], { details }: McpCatalogError): McpCatalogError {
  const shown = links.map(({ url, message }) => `${url} ("${excerpt(message, 200)}")`);
  const message = `The server first needs the user to open ${shown.join(' and ')}. Then try again.`;
  return new McpCatalogError('server_failed', message, details);
}
