import { useCaller } from '../shell/caller';
import { TextField } from '../ui/fields';
import { FoldedFields } from '../ui/folded-fields';
import type { Bind } from '../ui/form';
import { PairsField } from '../ui/pairs-field';
import type { ServerValues } from './server-values';

const CONFIGURED = [
  'headerConfigurationKeys',
  'queryConfigurationKeys',
  'oauthClientSecretConfigurationKey',
  'oauthPrivateKeyConfigurationKey',
] as const;

export function ConfigurationKeyFields({ bind }: { bind: Bind<ServerValues> }) {
  const example = `Tracon:McpSecrets:${useCaller().tenantId}:Token`;
  const { key, isStored } = bind('oauthClientSecret').value;
  return (
    <>
      {bind('oauthEnabled').value && (
        <div class="columns">
          {!isStored && !key?.text && (
            <TextField
              label="Configuration key of the client secret"
              mono
              {...bind('oauthClientSecretConfigurationKey')}
            />
          )}
          <TextField
            label="Configuration key of a private key"
            mono
            {...bind('oauthPrivateKeyConfigurationKey')}
          />
        </div>
      )}
      <PairsField
        label="Secret headers"
        hint='The value is the whole header, so a token for Authorization usually needs "Bearer " before it. An environment variable takes effect when the application restarts.'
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
    </>
  );
}

/** With a secret store, configuration keys are the second choice. */
export function AdvancedFields({ bind }: { bind: Bind<ServerValues> }) {
  const fields = CONFIGURED.map((field) => bind(field));
  return (
    <FoldedFields label="Advanced: configuration keys" fields={fields}>
      <div class="stack">
        <p class="muted small">
          For a secret in the application's own configuration. Name its key, never the secret
          itself.
        </p>
        <ConfigurationKeyFields bind={bind} />
      </div>
    </FoldedFields>
  );
}
