import { MessageSquareText } from 'lucide-preact';
import type { JsonObject } from '../../../../core/common/json/json';
import type { McpPrompt, McpPromptResult } from '../../../../remote/resources/resource';
import { path, request } from '../api/client';
import { useAction } from '../api/queries';
import { SchemaForm } from '../forms/schema-form';
import { Button } from '../ui/button';
import { ContentBlock } from '../ui/content-block';
import { Empty } from '../ui/empty';
import { listOf, objectOf } from '../ui/json';
import { ErrorNotice } from '../ui/notice';
import { EntryList } from './entry-list';

export function ServerPrompts({ name }: { name: string }) {
  return (
    <EntryList<McpPrompt>
      route={`mcp-servers/${name}/prompts`}
      noun="Prompt"
      idOf={(prompt) => prompt.name}
      empty={
        <Empty icon={MessageSquareText} title="No prompts">
          This server offers no prompt templates.
        </Empty>
      }
    >
      {(prompt) => <Prompt server={name} prompt={prompt} />}
    </EntryList>
  );
}

function schemaOf({ arguments: args = [] }: McpPrompt) {
  return {
    properties: Object.fromEntries(args.map((it) => [it.name, { ...it, type: 'string' }])),
    required: args.filter((it) => it.required).map((it) => it.name),
  };
}

function Prompt({ server, prompt }: { server: string; prompt: McpPrompt }) {
  const fill = useAction(
    (args: JsonObject) =>
      request<McpPromptResult>('POST', path`mcp-servers/${server}/prompts/${prompt.name}`, {
        body: { arguments: args },
      }),
    { showsError: true },
  );
  return (
    <>
      <SchemaForm schema={schemaOf(prompt)} error={fill.error} onSubmit={fill.mutate}>
        <Button submit variant="primary" busy={fill.isPending}>
          Show the messages
        </Button>
      </SchemaForm>
      <ErrorNotice error={fill.error} />
      {listOf(fill.data?.messages)
        .map(objectOf)
        .map(({ role, content }, index) => (
          <div key={index} class="stack tight">
            <h3>{role === 'assistant' ? 'Assistant' : 'User'}</h3>
            <ContentBlock block={content} />
          </div>
        ))}
    </>
  );
}
