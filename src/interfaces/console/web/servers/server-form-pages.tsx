import { useState } from 'preact/hooks';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { ServerForm } from './server-form';
import { useServer } from './server-state';

export function AddServerPage() {
  return (
    <Page title="Add a server" back={['Servers', '#/servers']} narrow>
      <ServerForm />
    </Page>
  );
}

export function EditServerPage({ name }: { name: string }) {
  const server = useServer(name);
  // An answer cached from an earlier page may be a version behind.
  const fresh = { ...server, data: server.isFetchedAfterMount ? server.data : undefined };
  return (
    <Page title={`Edit ${name}`} back={[name, `#/servers/${name}`]} narrow>
      <Loaded query={fresh}>{(latest) => <Editor latest={latest} />}</Loaded>
    </Page>
  );
}

/** Holds on to the version that it opened with, so that a save never undoes another's edit. */
function Editor({ latest }: { latest: McpServer }) {
  const [stored, setStored] = useState(latest);
  return <ServerForm key={stored.version} stored={stored} onReload={() => setStored(latest)} />;
}
