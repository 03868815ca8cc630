import { TextField } from '../ui/fields';
import { FoldedFields } from '../ui/folded-fields';
import type { Bind } from '../ui/form';
import type { ServerValues } from './server-values';

const FIELDS = [
  ['oauthIssuer', 'Issuer', 'As the provider spells it in its own metadata.'],
  ['oauthAuthorizationEndpoint', 'Authorization URL', 'Where people sign in.'],
  ['oauthTokenEndpoint', 'Token URL', 'The client secret is sent here.'],
  ['oauthResource', 'Resource', 'What the provider calls this server, or false to send none.'],
] as const;

/** For a provider whose metadata is missing or wrong. */
export function ProviderFields({ bind }: { bind: Bind<ServerValues> }) {
  const fields = FIELDS.map(([name]) => bind(name));
  return (
    <FoldedFields label="Provider settings, if signing in fails without them" fields={fields}>
      <div class="columns">
        {FIELDS.map(([name, label, hint]) => (
          <TextField key={name} label={label} mono hint={hint} {...bind(name)} />
        ))}
      </div>
    </FoldedFields>
  );
}
