import { Injectable } from '@nestjs/common';
import { McpCatalogError, McpErrorCode } from '../../../../core/common/errors';
import { contentHash } from '../../../../core/common/json/json';
import { excerpt } from '../../../../core/common/text';
import { randomSecret } from '../../../../core/encryption/sealing';
import { ServerDirectory } from '../../../connectors/server-directory';
import { maskedEndpoint, withoutEndpointSecrets } from '../../../servers/endpoint-masks';
import { type Server, isPersonal } from '../../../servers/server.entity';
import { bindingOf } from '../grants/binding';
import { GrantWriter, serverChanged } from '../grants/grant-writer';
import { ClientAuthentication } from '../issuers/client-authentication';
import { OAuthClients } from '../issuers/oauth-clients';
import { shown } from '../issuers/oauth-http';
import { loadSdk } from '../issuers/sdk';
import { RESOURCE_ADVICE, refusesResource } from '../issuers/token-answer';
import { TokenEndpoint, TokenRefusal } from '../issuers/token-endpoint';
import { rethrowMasked } from '../masked-errors';
import { type Flow, type FlowKey, FlowRepository } from './flow.repository';

/** Who gets access to what. */
export interface McpOAuthAccess {
  tenantId: string;
  /** Who started the sign-in. */
  userId: string;
  /** Whether that user alone gets access, or the whole tenant. */
  grantOwner: 'Tenant' | 'User';
  server: string;
  /** With `***` for the parts that only admins see, since anyone may be signing in. */
  endpoint: string;
  issuer: string;
  scopes: string[];
}

/** `returnTo` is the address that the sign-in was started with. With one, a failure is an outcome and is not thrown. */
export type McpOAuthOutcome = { returnTo?: string } & (
  | { status: 'connected' | 'declined'; access: McpOAuthAccess }
  | { status: 'confirmation_required'; access: McpOAuthAccess; confirmation: string }
  | { status: 'failed'; code: McpErrorCode; message: string }
);

/** The second half of the authorization code flow. Any replica can run it. */
@Injectable()
export class SignInFinisher {
  constructor(
    private readonly flows: FlowRepository,
    private readonly servers: ServerDirectory,
    private readonly clients: OAuthClients,
    private readonly authentication: ClientAuthentication,
    private readonly endpoint: TokenEndpoint,
    private readonly writer: GrantWriter,
  ) {}

  callback(name: string, query: URLSearchParams, browserSecret = ''): Promise<McpOAuthOutcome> {
    return this.finish(name, ['state', query.get('state') ?? ''], (server, flow) =>
      this.answer(server, flow, query, browserSecret),
    );
  }

  confirm(name: string, confirmation: string, accepted: boolean): Promise<McpOAuthOutcome> {
    return this.finish(name, ['confirmation', confirmation], async (server, flow) =>
      accepted && flow.code
        ? this.redeem(server, flow, flow.code)
        : { status: 'declined', access: accessOf(server, flow) },
    );
  }

  private async answer(
    server: Server,
    flow: Flow,
    query: URLSearchParams,
    browserSecret: string,
  ): Promise<McpOAuthOutcome> {
    // First, since an error from another issuer is not to be believed or shown either.
    await checkIssuer(flow, query.get('iss') ?? undefined);
    const code = query.get('code');
    const error = query.get('error');
    if (error === 'access_denied' && flow.returnTo)
      return { status: 'declined', access: accessOf(server, flow) };
    if (!code || error) {
      const said = error ? `${error} ${query.get('error_description') ?? ''}` : 'no code';
      const message = `The sign-in was not completed (${excerpt(said)}).`;
      throw failed(refusesResource(said) ? `${message} ${RESOURCE_ADVICE}.` : message);
    }
    if (contentHash(browserSecret) === flow.browser) return this.redeem(server, flow, code);

    // Whoever started the flow may have sent its link to someone else, to get at their account.
    const confirmation = randomSecret();
    await this.flows.put(['confirmation', confirmation], { ...flow, code });
    return { status: 'confirmation_required', access: accessOf(server, flow), confirmation };
  }

  private async finish(
    name: string,
    key: FlowKey,
    step: (server: Server, flow: Flow) => Promise<McpOAuthOutcome>,
  ): Promise<McpOAuthOutcome> {
    const flow = await this.flows.take(key);
    if (flow?.serverName !== name) {
      throw failed('This sign-in is unknown, was already used, or is over ten minutes old.');
    }
    const { returnTo } = flow;
    try {
      const server = (await this.servers.list(flow.tenantId)).find(
        ({ id }) => id === flow.serverId,
      );
      if (!server || bindingOf(server) !== flow.binding) throw serverChanged();
      return {
        ...(await step(server, flow).catch(rethrowMasked(server))),
        ...(returnTo && { returnTo }),
      };
    } catch (error) {
      if (!returnTo || !(error instanceof McpCatalogError)) throw error;
      return { status: 'failed', code: error.code, message: error.message, returnTo };
    }
  }

  private async redeem(server: Server, flow: Flow, code: string): Promise<McpOAuthOutcome> {
    const { authority, client, scopes } = flow;
    const sdk = await loadSdk();
    const request = sdk.prepareAuthorizationCodeRequest(code, flow.codeVerifier, flow.redirectUri);
    const proof = await this.authentication.prove(server, authority, client);
    const tokens = await this.endpoint
      .request(authority, proof, Object.fromEntries(request))
      .catch(async (error: unknown) => {
        if (!(error instanceof TokenRefusal)) throw error;
        if (error.reason === 'invalid_client') await this.clients.forget(server, authority, client);
        throw new McpCatalogError('oauth_failed', error.message);
      });
    await this.writer.connect(
      server,
      flow.owner,
      { authority, client, scopes, tokens },
      flow.userId,
    );
    return { status: 'connected', access: accessOf(server, flow) };
  }
}

async function checkIssuer({ authority }: Flow, iss: string | undefined): Promise<void> {
  const { validateAuthorizationResponseIssuer } = await loadSdk();
  try {
    validateAuthorizationResponseIssuer({
      iss,
      expectedIssuer: authority.issuer,
      issParameterSupported: authority.authorization_response_iss_parameter_supported === true,
    });
  } catch {
    throw failed(
      `The answer did not come from the issuer ${shown(authority.issuer)}. If the provider goes by another name, set oauthIssuer.`,
    );
  }
}

function accessOf(server: Server, flow: Flow): McpOAuthAccess {
  const { tenantId, userId, scopes, authority } = flow;
  const { endpoint, oauthGrantOwner } = server.definition;
  const grantOwner = isPersonal(server) ? 'User' : oauthGrantOwner;
  const masked = (text: string) => withoutEndpointSecrets(text, endpoint);
  return {
    tenantId,
    userId,
    grantOwner,
    server: server.name,
    endpoint: maskedEndpoint(endpoint),
    issuer: masked(authority.issuer),
    scopes: scopes.map(masked),
  };
}

function failed(message: string): McpCatalogError {
  return new McpCatalogError('oauth_failed', `${message} Start again.`);
}
