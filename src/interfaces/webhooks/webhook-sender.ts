import { createHmac } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { SECOND } from '../../core/common/duration';
import { USER_AGENT } from '../../core/common/product';
import { AddressGuard } from '../../core/outbound/address-guard';
import { headerOf } from '../../core/outbound/exchange';
import { unreachable } from '../../core/outbound/http-errors';
import { OutboundHttp } from '../../core/outbound/outbound-http';
import { SECRET_PREFIX, type WebhookTarget } from './webhook-targets';
import { problemWithUrl } from './webhook.dto';

const DEADLINE = 10 * SECOND;
/** A reply is read only so that its connection can be used again. None of it is kept, since it may repeat the URL. */
const MAX_REPLY_BYTES = 64 * 1024;

/** How one request went. It was delivered if there is no `error`. */
export interface Attempt {
  status?: number;
  error?: string;
  /** How many milliseconds the receiver asked us to wait. */
  retryAfter?: number;
}

/** Signs one event as Standard Webhooks describes, and posts it. */
@Injectable()
export class WebhookSender {
  private readonly underWay = new Set<(error: string) => void>();

  constructor(
    private readonly http: OutboundHttp,
    private readonly guard: AddressGuard,
  ) {}

  send(target: WebhookTarget, event: { id: string }): Promise<Attempt> {
    // `allowedPrivateHosts` may have changed since the URL was saved.
    const problem = problemWithUrl(target.url, this.guard);
    if (problem) return Promise.resolve({ error: `The url ${problem}.` });
    const { origin, pathname, search } = new URL(target.url);
    const body = JSON.stringify(event);
    const request = {
      origin,
      path: pathname + search,
      method: 'POST',
      headers: headersFor(target, event.id, body),
      body,
      maxBytes: MAX_REPLY_BYTES,
      refusesRedirects: true,
    };
    return new Promise((resolve) => {
      let answer: Attempt | undefined;
      const end = (error: string) => {
        clearTimeout(timer);
        this.underWay.delete(end);
        exchange.abort();
        resolve(answer ?? { error });
      };
      const exchange = this.http.exchange(request, {
        onHead: (status, headers) => (answer = answerOf(status, headerOf(headers, 'retry-after'))),
        onData: () => {},
        onEnd: () => end('The receiver sent no answer.'),
        onError: (error) => end(unreachable(origin, error).message),
      });
      const late = `The receiver did not answer within ${DEADLINE / SECOND} seconds.`;
      const timer = setTimeout(end, DEADLINE, late);
      this.underWay.add(end);
      exchange.start();
    });
  }

  abortAll(): void {
    for (const end of this.underWay) end('The replica stopped before the receiver answered.');
  }
}

function headersFor({ secret, previous }: WebhookTarget, id: string, body: string): string[] {
  const timestamp = String(Math.floor(Date.now() / SECOND));
  const secrets = previous && previous.until > Date.now() ? [secret, previous.secret] : [secret];
  const signatures = secrets.map((one) => {
    const key = Buffer.from(one.slice(SECRET_PREFIX.length), 'base64');
    return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
  });
  return Object.entries({
    'content-type': 'application/json',
    'user-agent': USER_AGENT,
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatures.join(' '),
  }).flat();
}

function answerOf(status: number, retryAfter = ''): Attempt {
  if (status < 300) return { status };
  const advice = status < 400 ? ' Redirects are not followed, so save the final URL.' : '';
  const wait = /^\d+$/.test(retryAfter)
    ? Number(retryAfter) * SECOND
    : Date.parse(retryAfter) - Date.now();
  return {
    status,
    error: `The receiver answered ${status}.${advice}`,
    retryAfter: wait > 0 ? wait : undefined,
  };
}
