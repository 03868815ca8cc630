import { Settings } from '../../core/options/settings';
import { missingTenantHeaders } from '../connectors/installation';
import { isPerUser, takesSignIn } from '../servers/server-definition';
import { Server, isPersonal } from '../servers/server.entity';

// End users read these messages in a chat, so they mention no route and no console. Only the host
// knows where its users sign in or enter keys.

/** What has to happen before a server can be reached with a sign-in. */
export function signInAdvice(server: Server): string {
  return isPerUser(server.definition) || isPersonal(server)
    ? 'Connect your own account first.'
    : 'An admin has to connect it first.';
}

export const ENTER_OWN_KEY = 'Enter your own key for it first.';

export function tenantKeyAdvice(headers: string[]): string {
  return `An admin has to enter the key for it first (${headers.join(', ')}).`;
}

/** What a server that has not been listed is waiting for, if that is a person. */
export function awaitedCredentials(server: Server): string | undefined {
  const { definition } = server;
  const missing = missingTenantHeaders(server);
  if (missing.length > 0) return tenantKeyAdvice(missing);
  if (definition.userHeaders.length > 0) return ENTER_OWN_KEY;
  return takesSignIn(definition) && (isPerUser(definition) || server.connector)
    ? signInAdvice(server)
    : undefined;
}

/** Whether the state `needs_authorization` is one that a sign-in or an entered key can end. */
export function takesCredentials({ definition, connector }: Server): boolean {
  return (
    definition.oauthEnabled ||
    definition.userHeaders.length > 0 ||
    Boolean(connector?.tenantHeaders.length)
  );
}

/** What to do when a server that does not use OAuth refuses a request as unauthorized. */
export function refusedKeyAdvice(server: Server, { secretStore }: Settings): string {
  if (takesCredentials(server)) return 'The key may be wrong or expired: enter the key again';
  if (server.connector) return "The application's own access to it was refused";
  const check = secretStore
    ? 'Enter the key that it takes'
    : 'Check the credentials in headerConfigurationKeys';
  return `${check}, or set oauthEnabled: true if it uses OAuth`;
}
