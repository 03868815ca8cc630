import { Injectable } from '@nestjs/common';
import { describeKey } from '../../../servers/rules/key-space';
import type { Server } from '../../../servers/server.entity';
import { Secrets } from '../../configuration/secrets';
import type { Authority, OAuthClient } from './authority';
import { readPrivateKey, signAssertion } from './client-assertion';
import { loadSdk } from './sdk';

const ASSERTION_TYPE = 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer';

/** What a request to an authority carries to say who sends it. */
export interface ClientProof {
  headers: Record<string, string>;
  parameters: Record<string, string>;
  secrets: string[];
}

/**
 * Proves our client's identity to an issuer. Secrets are read for each request, so a rotated one is
 * picked up at once. oauth4webapi is not used: in a Basic login it also escapes `-`, `_` and `.`,
 * which fails at issuers that do not decode it, and it signs only with a `CryptoKey`, so we would
 * still have to read the key and choose its algorithm ourselves.
 */
@Injectable()
export class ClientAuthentication {
  constructor(private readonly secrets: Secrets) {}

  async prove(
    server: Server,
    authority: Authority,
    client: OAuthClient,
    endpoint = authority.token_endpoint,
  ): Promise<ClientProof> {
    const { definition } = server;
    const { client_id } = client;
    const keyName = definition.oauthPrivateKeyConfigurationKey;
    if (keyName) {
      const key = readPrivateKey(describeKey(keyName), await this.secrets.read(server, keyName));
      const client_assertion = await signAssertion(key, client_id, authority, endpoint);
      const parameters = { client_id, client_assertion, client_assertion_type: ASSERTION_TYPE };
      return { headers: {}, parameters, secrets: [client_assertion] };
    }
    const secret = definition.oauthClientSecretConfigurationKey
      ? await this.secrets.read(server, definition.oauthClientSecretConfigurationKey)
      : client.client_secret;
    const method = (await loadSdk()).selectClientAuthMethod(
      { ...client, client_secret: secret },
      authority.token_endpoint_auth_methods_supported ?? [],
    );
    if (!secret || method === 'none')
      return { headers: {}, parameters: { client_id }, secrets: [] };
    if (method === 'client_secret_post') {
      return { headers: {}, parameters: { client_id, client_secret: secret }, secrets: [secret] };
    }
    // RFC 6749 has both parts percent-encoded, which the SDK's own token request leaves out.
    const login = new URLSearchParams([[client_id, secret]]).toString().replace('=', ':');
    const authorization = `Basic ${btoa(login)}`;
    return { headers: { authorization }, parameters: {}, secrets: [secret, authorization] };
  }
}
