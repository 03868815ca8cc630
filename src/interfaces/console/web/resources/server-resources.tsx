import { FileText, RefreshCw } from 'lucide-preact';
import { useEffect, useState } from 'preact/hooks';
import type {
  McpResource,
  McpResourceContents,
  McpResourceTemplate,
} from '../../../../remote/resources/resource';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { Button } from '../ui/button';
import { ResourceContent } from '../ui/content-block';
import { Empty } from '../ui/empty';
import { TextField } from '../ui/fields';
import { Form } from '../ui/form';
import { listOf, objectOf } from '../ui/json';
import { ErrorNotice } from '../ui/notice';
import { EntryList } from './entry-list';

export function ServerResources({ name }: { name: string }) {
  const route = `mcp-servers/${name}/resources`;
  return (
    <EntryList<McpResource | McpResourceTemplate>
      route={route}
      noun="Resource"
      idOf={(item) => ('uri' in item ? item.uri : item.uriTemplate)}
      empty={
        <Empty icon={FileText} title="No resources">
          This server offers no documents or data to read.
        </Empty>
      }
    >
      {(item) =>
        'uri' in item ? (
          <Resource route={route} uri={item.uri} />
        ) : (
          <Template route={route} template={item.uriTemplate} />
        )
      }
    </EntryList>
  );
}

/** Each read is a call of its own, which is logged. So none is cached, or repeated unasked. */
function useRead(route: string) {
  return useAction(
    (uri: string) => request<McpResourceContents>('GET', `${route}/read`, { query: { uri } }),
    { showsError: true },
  );
}

function Resource({ route, uri }: { route: string; uri: string }) {
  const read = useRead(route);
  useEffect(() => read.mutate(uri), [uri]);
  return (
    <>
      <div>
        <Button icon={RefreshCw} busy={read.isPending} onClick={() => read.mutate(uri)}>
          Read again
        </Button>
      </div>
      <Contents read={read} />
    </>
  );
}

function Template({ route, template }: { route: string; template: string }) {
  const [text, setText] = useState(template);
  const read = useRead(route);
  return (
    <>
      <Form onSubmit={() => read.mutate(text.trim())}>
        <TextField
          label="URI"
          hint="Fill in the parts in braces."
          mono
          required
          value={text}
          onChange={setText}
        />
        <div>
          <Button submit variant="primary" busy={read.isPending}>
            Read
          </Button>
        </div>
      </Form>
      <Contents read={read} />
    </>
  );
}

function Contents({ read: { data, error } }: { read: ReturnType<typeof useRead> }) {
  const contents = listOf(data?.contents);
  return (
    <>
      <ErrorNotice error={error} />
      {contents.map((content, index) => (
        <ResourceContent key={index} content={objectOf(content)} />
      ))}
      {data && contents.length === 0 && <p class="muted">The resource is empty.</p>}
    </>
  );
}
