import { useRef } from 'preact/hooks';
import { problemOf } from '../api/client';
import { ConnectorForm } from '../connectors/connector-form';
import { useServerTitle } from '../connectors/connector-state';
import { useFeatures } from '../shell/features';
import { Loaded } from '../ui/loaded';
import { Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { ServerForm } from './server-form';
import type { ServerKind } from './server-routes';
import { useServer } from './server-state';

export function AddServerPage({ kind }: { kind: ServerKind }) {
  return (
    <Page
      title={kind.isPersonal ? 'Add a server of your own' : 'Add a server'}
      description={
        kind.isPersonal && 'Nobody else can use it. An admin can see, disable and delete it.'
      }
      back={kind.list}
      narrow
    >
      <ServerForm kind={kind} />
    </Page>
  );
}

export function EditServerPage({ kind, name }: { kind: ServerKind; name: string }) {
  const server = useServer(kind, name);
  const title = useServerTitle(server.data) ?? name;
  const { customServers } = useFeatures();
  // An answer cached from an earlier page may be a version behind.
  const wasLoaded = useRef(false);
  wasLoaded.current ||= server.isFetchedAfterMount && server.isSuccess;
  const data = wasLoaded.current ? server.data : undefined;
  // If someone deletes the server, its form stays, with what was typed in it.
  const isDeleted = !!data && !data.connector && problemOf(server.error)?.status === 404;
  const fresh = { ...server, data, error: isDeleted ? null : server.error };
  return (
    <Page title={`Edit ${title}`} back={[title, `${kind.list[1]}/${name}`]} narrow>
      <Loaded query={fresh}>
        {(latest) => {
          if (latest.connector) return <ConnectorForm latest={latest} />;
          if (customServers)
            return <ServerForm kind={kind} latest={isDeleted ? undefined : latest} />;
          return <Notice tone="info">This application allows only its own connectors.</Notice>;
        }}
      </Loaded>
    </Page>
  );
}
