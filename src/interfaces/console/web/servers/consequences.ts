import type { McpServer } from '../../../../registry/servers/server-definition';
import { movesOrigin, originOf } from '../keys/entered-keys';
import { changesClient } from '../keys/key-values';
import { splitList } from '../ui/format';
import { kindOf } from './server-routes';
import type { ServerValues } from './server-values';

/** Whether a server takes a person's sign-in. It works on a stored server and on a form's values. */
export const takesSignIn = (it: Pick<McpServer, 'oauthEnabled' | 'oauthAuthorizationMode'>) =>
  it.oauthEnabled && it.oauthAuthorizationMode === 'AuthorizationCode';

/** A sign-in is tied to the endpoint, the flow, whose account it is, the client and the provider. */
const keepsSignIns = (values: ServerValues, stored: McpServer) =>
  takesSignIn(values) &&
  values.oauthGrantOwner === stored.oauthGrantOwner &&
  !changesClient(values, stored);

/** What saving the form takes away from the server's users, in sentences. */
export function lossesOf(values: ServerValues, stored?: McpServer): string[] {
  if (!stored) return [];
  const whose = kindOf(stored).isPersonal ? 'your' : 'every';
  const typed = splitList(values.userHeaders.toLowerCase());
  const dropped = stored.userHeaders.filter(
    (header) => movesOrigin(stored, values.endpoint) || !typed.includes(header.toLowerCase()),
  );
  return [
    takesSignIn(stored) &&
      !keepsSignIns(values, stored) &&
      `Saving removes ${whose} sign-in to this server.`,
    dropped.length > 0 && `Saving removes every user's own key for ${dropped.join(', ')}.`,
  ].filter((loss) => loss !== false);
}

/** Which of the stored server's configured secrets a test or a save would send somewhere new, in sentences. */
export function exposuresOf(values: ServerValues, stored?: McpServer): string[] {
  if (!stored) return [];
  const isMoved = movesOrigin(stored, values.endpoint);
  const carried = (['headerConfigurationKeys', 'queryConfigurationKeys'] as const).flatMap((map) =>
    values[map]
      .filter(([, key]) => Object.values(stored[map]).includes(key.trim()))
      .map(([name]) => name),
  );
  const keepsClientKey = (
    ['oauthClientSecretConfigurationKey', 'oauthPrivateKeyConfigurationKey'] as const
  ).some((field) => values[field].trim() === stored[field]);
  const movesClient =
    isMoved ||
    (['oauthIssuer', 'oauthTokenEndpoint'] as const).some(
      (field) => originOf(values[field]) !== originOf(stored[field] ?? ''),
    );
  return [
    isMoved &&
      carried.length > 0 &&
      `The secret for ${carried.join(', ')} was set up for ${originOf(stored.endpoint)}, and would be sent to ${originOf(values.endpoint)}.`,
    values.oauthEnabled &&
      keepsClientKey &&
      movesClient &&
      "The OAuth client's credentials would be sent to whichever provider the new address names.",
  ].filter((exposure) => exposure !== false);
}
