import { Plug } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { moduleUrl } from '../api/client';
import { useCan } from '../shell/caller';
import { useFeatures } from '../shell/features';
import { Copyable } from '../ui/copyable';
import { Dialog } from '../ui/dialog';
import { DialogButton } from '../ui/dialog-button';
import { SelectField } from '../ui/fields';
import { CLIENTS, type Client, snippetFor } from './client-snippets';

/** The gateway of a toolset, or of the whole catalog. */
export const gatewayUrl = (toolset?: string) =>
  moduleUrl(toolset ? `gateway/toolsets/${toolset}` : 'gateway').href;

export function ClientSetup({ toolset }: { toolset?: string }) {
  const [client, setClient] = useState<Client>('claude');
  const { steps, text } = snippetFor(client, toolset ?? 'catalog', gatewayUrl(toolset));
  return (
    // A dialog ignores Escape after any input, but choosing a client is not work worth protecting.
    <div class="stack" onInput={(event) => event.stopPropagation()}>
      <SelectField label="Client" options={CLIENTS} value={client} onChange={setClient} />
      <p class="muted">{steps}</p>
      <Copyable text={text} label="snippet" />
    </div>
  );
}

export function ConnectClientButton({ toolset }: { toolset?: string }) {
  const makesKeys = [useFeatures().apiKeys, useCan()('admin')].every(Boolean);
  return (
    <DialogButton label="Connect a client" icon={Plug}>
      {(close) => (
        <Dialog title={`Connect a client to ${toolset ?? 'the whole catalog'}`} onClose={close}>
          <ClientSetup toolset={toolset} />
          {makesKeys && (
            <p class="muted small">
              No key yet? Make one under <a href="#/api-keys">API keys</a>.
            </p>
          )}
        </Dialog>
      )}
    </DialogButton>
  );
}
