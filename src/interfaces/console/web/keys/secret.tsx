import { KeyRound } from 'lucide-preact';
import type {
  McpEnteredKeys,
  McpSecretStatus,
} from '../../../../registry/servers/server-definition';
import { useFeatures } from '../shell/features';
import { StateBadge } from '../ui/badge';
import { Copyable } from '../ui/copyable';
import { DialogButton } from '../ui/dialog-button';
import { sentence } from '../ui/format';
import { type KeyTarget, enterKeys } from './enter-keys';
import { isAuthorization, isEntered, originOf } from './entered-keys';
import { KeysDialog } from './keys-dialog';

interface SecretProps {
  secret: McpSecretStatus & { hint?: string };
  /** Left out while the server is not saved, and so cannot be given a key. */
  server?: KeyTarget;
  /** Set if a key has been entered since `secret` was read. */
  isNowEntered?: boolean;
  onEntered?: () => void;
}

interface Purpose {
  label: string;
  name: string;
  isHeader: boolean;
  bodyOf: (keys: Record<string, string>) => McpEnteredKeys;
}

/** What a field's secret is for, unless it is one that cannot be entered. */
function purposeOf(field: string): Purpose | undefined {
  const [, map, name = 'secret'] = /^(\w+)(?:\.(.+))?$/.exec(field) ?? [];
  const purposes: Record<string, Pick<Purpose, 'label' | 'bodyOf'>> = {
    headerConfigurationKeys: {
      label: `Header ${name}`,
      bodyOf: (secretHeaders) => ({ secretHeaders }),
    },
    queryConfigurationKeys: {
      label: `Parameter ${name}`,
      bodyOf: (secretQuery) => ({ secretQuery }),
    },
    oauthClientSecretConfigurationKey: {
      label: 'OAuth client secret',
      bodyOf: (keys) => ({ oauthClientSecret: keys[name] }),
    },
  };
  const purpose = purposes[map ?? ''];
  return purpose && { ...purpose, name, isHeader: map === 'headerConfigurationKeys' };
}

/** One secret of a server: whether it has a value, and how to give it one. */
export function Secret({ secret, server, isNowEntered = false, onEntered }: SecretProps) {
  const { key, variable, hint } = secret;
  const resolved = isNowEntered || secret.resolved;
  const { enteredKeys, customServers } = useFeatures();
  const purpose = purposeOf(secret.field);
  const takesScheme = purpose?.isHeader && isAuthorization(purpose.name);
  const valueHint =
    hint ?? (takesScheme && 'the whole header, usually "Bearer " and then the token');
  const wasEntered = isNowEntered || isEntered(key);
  const isEnterable = enteredKeys && customServers && purpose && (wasEntered || !resolved);
  return (
    <div class="stack tight">
      <div class="row between">
        <div class="row">
          <StateBadge
            look={resolved ? [wasEntered ? 'Entered' : 'Set', 'success'] : ['Missing', 'danger']}
          />
          {wasEntered || isEnterable ? purpose?.label : <code>{key}</code>}
        </div>
        {isEnterable && server && (
          <DialogButton label={resolved ? 'Replace the key' : 'Enter the key'} icon={KeyRound}>
            {(close) => (
              <KeysDialog
                title={`${purpose.label} of ${server.name}`}
                names={[purpose.name]}
                areHeaders={purpose.isHeader}
                save={(keys) => enterKeys(server, purpose.bodyOf(keys)).then(onEntered)}
                done={`Saved the key for ${server.name}.`}
                onClose={close}
              >
                It is used only to reach {originOf(server.endpoint)}.
              </KeysDialog>
            )}
          </DialogButton>
        )}
      </div>
      {isEnterable && !server && !resolved && (
        <p class="small muted">You can enter the key after the import.</p>
      )}
      {!resolved && variable && (
        <div class="row small muted">
          {isEnterable ? 'Or set' : 'Set'} the environment variable
          <Copyable text={variable} label="variable name" />
          and restart the application. {valueHint && sentence(`its value is ${valueHint}`)}
        </div>
      )}
      {!resolved && !variable && !isEnterable && (
        <p class="small muted">Ask whoever runs this application to give it a value.</p>
      )}
    </div>
  );
}
