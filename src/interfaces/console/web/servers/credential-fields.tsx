import { useCaller } from '../shell/caller';
import { Card } from '../ui/card';
import { SelectField, Switch, TextField } from '../ui/fields';
import type { Bind } from '../ui/form';
import { PairsField } from '../ui/pairs-field';
import type { ServerValues } from './server-values';

export function CredentialFields({ bind }: { bind: Bind<ServerValues> }) {
  const example = `Tracon:McpSecrets:${useCaller().tenantId}:Token`;
  return (
    <Card
      title="Credentials"
      description="Name the configuration key that holds each secret. Never paste the secret itself."
    >
      <PairsField
        label="Secret headers"
        noun="secret header"
        titles={['Name', 'Configuration key']}
        placeholders={['Authorization', example]}
        {...bind('headerConfigurationKeys')}
      />
      <PairsField
        label="Secret query parameters"
        noun="secret parameter"
        titles={['Name', 'Configuration key']}
        placeholders={['apiKey', example]}
        {...bind('queryConfigurationKeys')}
      />
      <Switch
        label="Use OAuth"
        hint="For a server that asks you to sign in."
        {...bind('oauthEnabled')}
      />
      {bind('oauthEnabled').value && <OAuthFields bind={bind} />}
    </Card>
  );
}

function OAuthFields({ bind }: { bind: Bind<ServerValues> }) {
  return (
    <div class="columns">
      <SelectField
        label="Flow"
        options={{
          AuthorizationCode: 'A person signs in',
          ClientCredentials: 'Client credentials',
        }}
        {...bind('oauthAuthorizationMode')}
      />
      <SelectField
        label="Account"
        options={{ Tenant: 'One for everyone', User: 'Each user has their own' }}
        {...bind('oauthGrantOwner')}
      />
      <TextField
        label="Client ID"
        mono
        hint="Leave empty to register automatically."
        {...bind('oauthClientId')}
      />
      <TextField label="Scopes" mono hint="Separated by spaces." {...bind('oauthScopes')} />
      <TextField
        label="Configuration key of the client secret"
        mono
        {...bind('oauthClientSecretConfigurationKey')}
      />
      <TextField
        label="Configuration key of a private key"
        mono
        {...bind('oauthPrivateKeyConfigurationKey')}
      />
    </div>
  );
}
