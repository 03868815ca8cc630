import { Agent, request } from 'undici';
import { SECOND } from '../../../core/common/duration';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { USER_AGENT } from '../../../core/common/product';
import type { VaultOptions } from '../../../core/options/mcp-options';
import { reasonOf } from '../../../core/outbound/http-errors';

const MAX_REPLY_BYTES = 2 ** 20;

export interface VaultReply {
  status: number;
  /** Empty unless the reply was a JSON object. It may hold a value, so no error may quote it. */
  body: JsonObject;
}

/**
 * Sends requests to Vault's HTTP API. The address is the host's own, so it does not pass the guard on
 * tenants' addresses. No redirect is followed, since the token would go with it.
 */
export class VaultClient {
  private readonly agent = new Agent({ maxResponseSize: MAX_REPLY_BYTES });

  constructor(
    private readonly vault: VaultOptions,
    private readonly timeout = 10 * SECOND,
  ) {}

  async send(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<VaultReply> {
    const signal = AbortSignal.timeout(this.timeout);
    try {
      const reply = await request(`${this.vault.url}/v1/${path}`, {
        dispatcher: this.agent,
        method,
        signal,
        headers: {
          'x-vault-token': this.vault.token,
          // Vault Agent and Vault Proxy can be set to require this header.
          'x-vault-request': 'true',
          'user-agent': USER_AGENT,
          'content-type': 'application/json',
        },
        body: body && JSON.stringify(body),
      });
      return { status: reply.statusCode, body: objectIn(await reply.body.text()) };
    } catch (error) {
      const reason = signal.aborted
        ? `it did not answer within ${this.timeout} ms`
        : reasonOf(error);
      throw this.error(`could not be reached: ${reason}.`);
    }
  }

  error(problem: string): Error {
    return new Error(`Vault at ${this.vault.url} ${problem}`);
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }
}

function objectIn(text: string): JsonObject {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}
