import type { McpServer } from '../../../../registry/servers/server-definition';
import { BLANK_KEY, type TypedKey } from '../keys/entered-keys';
import { KeyField } from '../keys/key-field';
import { changesClient } from '../keys/key-values';
import { StoredKeyField } from '../keys/stored-key-field';
import { useFeatures } from '../shell/features';
import { SelectField, TextField } from '../ui/fields';
import type { Bind } from '../ui/form';
import { ProviderFields } from './provider-fields';
import type { ServerValues } from './server-values';

interface OAuthProps {
  values: ServerValues;
  bind: Bind<ServerValues>;
  stored?: McpServer;
  isPersonal: boolean;
}

export function OAuthFields(props: OAuthProps) {
  const { bind, isPersonal } = props;
  return (
    <>
      <div class="columns">
        <SelectField
          label="Flow"
          options={{
            AuthorizationCode: 'A person signs in',
            ClientCredentials: 'Client credentials',
          }}
          {...bind('oauthAuthorizationMode')}
        />
        {!isPersonal && (
          <SelectField
            label="Account"
            options={{ Tenant: 'One for everyone', User: 'Each user has their own' }}
            {...bind('oauthGrantOwner')}
          />
        )}
        <TextField
          label="Client ID"
          mono
          hint="Leave empty to register automatically."
          {...bind('oauthClientId')}
        />
        <TextField label="Scopes" mono hint="Separated by spaces." {...bind('oauthScopes')} />
      </div>
      <ClientSecretField {...props} />
      <ProviderFields bind={bind} />
    </>
  );
}

function ClientSecretField({ values, bind, stored }: OAuthProps) {
  const { enteredKeys } = useFeatures();
  const { value, onChange, error } = bind('oauthClientSecret');
  const field = {
    label: 'Client secret',
    onChange: (key: TypedKey | null) => onChange({ ...value, key }),
    error,
  };
  if (value.isStored) {
    const outdated = changesClient(values, stored)
      ? 'The stored secret is only for the old endpoint, provider and client ID. Enter it again, or remove it.'
      : undefined;
    const remove = () => onChange({ key: null, isStored: false });
    return <StoredKeyField {...field} value={value.key} outdated={outdated} onRemove={remove} />;
  }
  if (!enteredKeys) return null;
  // The API asks for a missing secret by the name of its configuration key.
  return (
    <KeyField
      {...field}
      hint="Only if the service gave you one with the client ID."
      value={value.key ?? BLANK_KEY}
      error={
        error ??
        (values.oauthClientSecretConfigurationKey
          ? undefined
          : bind('oauthClientSecretConfigurationKey').error)
      }
    />
  );
}
