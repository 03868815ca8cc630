import type { McpServer } from '../../../../registry/servers/server-definition';
import { movesOrigin } from '../keys/entered-keys';
import { KeyRowsField } from '../keys/key-rows-field';
import type { KeyMap } from '../keys/key-values';
import { useFeatures } from '../shell/features';
import { Card } from '../ui/card';
import { ListField, Switch } from '../ui/fields';
import type { Bind } from '../ui/form';
import { Notice } from '../ui/notice';
import { AdvancedFields, ConfigurationKeyFields } from './configuration-key-fields';
import { lossesOf } from './consequences';
import { OAuthFields } from './oauth-fields';
import type { ServerValues } from './server-values';

interface CredentialProps {
  values: ServerValues;
  bind: Bind<ServerValues>;
  /** The API's last refusal of a field that `bind` does not reach. */
  errorAt: (field: string) => string | undefined;
  stored?: McpServer;
  isPersonal: boolean;
}

export function CredentialFields(props: CredentialProps) {
  const { values, bind, errorAt, stored, isPersonal } = props;
  const { enteredKeys } = useFeatures();
  const isMoved = movesOrigin(stored, values.endpoint);
  const losses = lossesOf(values, stored);
  const rowsOf = (map: KeyMap) => ({
    ...bind(map),
    errorAt: (row: number, part: string) => errorAt(`${map}[${row}].${part}`),
    outdated: isMoved
      ? 'The stored key goes only to the old address. Enter it again for the new one, or remove it.'
      : undefined,
  });
  const description = enteredKeys
    ? 'If the server needs a key, paste it here. It is sent only to this server, and never shown again.'
    : isPersonal
      ? 'This application cannot keep keys, so the server must be open or have a sign-in.'
      : 'This application has no secret store, so a key cannot be pasted here. Name the configuration key that holds it.';
  return (
    <Card title="Credentials" description={description}>
      {(enteredKeys || values.secretHeaders.length > 0) && (
        <KeyRowsField
          label="API keys"
          hint="Sent in a header. The service's instructions say which, and most use Authorization."
          place="header"
          addLabel="Add API key"
          {...rowsOf('secretHeaders')}
        />
      )}
      {(enteredKeys || values.secretQuery.length > 0) && (
        <KeyRowsField
          label="Keys in the address"
          hint="For a service that wants its key as a query parameter, as in ?apiKey=…"
          place="parameter"
          addLabel="Add key in the address"
          {...rowsOf('secretQuery')}
        />
      )}
      {!isPersonal && (enteredKeys || !!stored?.userHeaders.length) && (
        <ListField
          label="Headers that each user fills in"
          rows={1}
          placeholder="X-Api-Key"
          hint="Names only, one a line. Each user then enters a key of their own, and has none of the tools until they do."
          {...bind('userHeaders')}
        />
      )}

      <Switch
        label="Use OAuth"
        hint="For a server that asks you to sign in."
        {...bind('oauthEnabled')}
      />
      {losses.length > 0 && <Notice tone="warning">{losses.join(' ')}</Notice>}
      {values.oauthEnabled && <OAuthFields {...props} />}
      {!isPersonal &&
        (enteredKeys ? <AdvancedFields bind={bind} /> : <ConfigurationKeyFields bind={bind} />)}
    </Card>
  );
}
