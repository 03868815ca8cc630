import { FileText } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type {
  McpResource,
  McpResourceContents,
  McpResourceTemplate,
} from '../../../../remote/resources/resource';
import { useApi } from '../api/queries';
import { Button } from '../ui/button';
import { ResourceContent } from '../ui/content-block';
import { Empty } from '../ui/empty';
import { TextField } from '../ui/fields';
import { Form } from '../ui/form';
import { listOf, objectOf } from '../ui/json';
import { Loaded } from '../ui/loaded';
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
          <Contents route={route} uri={item.uri} />
        ) : (
          <Template route={route} template={item.uriTemplate} />
        )
      }
    </EntryList>
  );
}

function Template({ route, template }: { route: string; template: string }) {
  const [text, setText] = useState(template);
  const [uri, setUri] = useState('');
  return (
    <>
      <Form onSubmit={() => setUri(text.trim())}>
        <TextField
          label="URI"
          hint="Fill in the parts in braces."
          mono
          required
          value={text}
          onChange={setText}
        />
        <div>
          <Button submit variant="primary">
            Read
          </Button>
        </div>
      </Form>
      {uri && <Contents route={route} uri={uri} />}
    </>
  );
}

function Contents({ route, uri }: { route: string; uri: string }) {
  const read = useApi<McpResourceContents>(`${route}/read`, { query: { uri } });
  return (
    <Loaded query={read}>
      {({ contents }) =>
        listOf(contents).map((content, index) => (
          <ResourceContent key={index} content={objectOf(content)} />
        ))
      }
    </Loaded>
  );
}
