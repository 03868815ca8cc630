import { FileUp } from 'lucide-preact';
import type { McpImportReport } from '../../../../registry/config-files/import-report';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { SERVER_ROUTES } from '../servers/server-state';
import { useUnsavedWork } from '../shell/unsaved-work';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Empty } from '../ui/empty';
import { Switch, TextField } from '../ui/fields';
import { Form, FormError, useValues } from '../ui/form';
import { Page } from '../ui/page';
import { toast } from '../ui/toasts';
import { ImportReport } from './import-report';

/** The API's limit. Checked here too, so that a wrong file of gigabytes is never read. */
const MAX_FILE_BYTES = 4 * 2 ** 20;
/** Windows PowerShell saves UTF-16, which starts with a byte order mark. */
const ENCODINGS_BY_MARK: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

const planOf = ({ entries }: McpImportReport) =>
  JSON.stringify(entries.map(({ name, outcome, changes }) => [name, outcome, changes]));

export function ImportPage() {
  const [values, binder] = useValues({ file: '', overwrite: false });
  const run = useAction(
    async ({ source, previewed }: { source: string | File; previewed?: McpImportReport }) => {
      const body = typeof source === 'string' ? source : await textOf(source);
      bind('file').onChange(body);
      const post = (dryRun: boolean) =>
        request<McpImportReport>('POST', 'mcp-servers/import', {
          body,
          query: { dryRun, overwrite: values.overwrite },
        });
      const preview = await post(true);
      if (!previewed) return preview;
      if (planOf(preview) === planOf(previewed)) return post(false);
      toast(
        'Nothing was imported, since the servers have changed. This is the new preview.',
        'danger',
      );
      return preview;
    },
    { changes: SERVER_ROUTES, showsError: true },
  );
  useUnsavedWork(values.file.trim() !== '' && run.data?.dryRun !== false);
  const bind = binder(run.error);
  const choose = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const [source] = currentTarget.files ?? [];
    if (source) run.mutate({ source });
    currentTarget.value = '';
  };
  return (
    <Page
      title="Import servers"
      description="From the MCP config file of Claude, Cursor, VS Code, Windsurf, Gemini CLI, Codex, opencode or Zed, from a registry's server.json, or from an export."
      back={['Servers', '#/servers']}
      narrow
    >
      {run.data ? (
        <ImportReport
          report={run.data}
          onBack={() => run.reset()}
          onImport={() => run.mutate({ source: values.file, previewed: run.data })}
        />
      ) : (
        <Card>
          <Form onSubmit={() => run.mutate({ source: values.file })} error={run.error}>
            <div class="drop-zone">
              <Empty icon={FileUp} title="Drop a file here, or choose one">
                You see a preview first. Credentials in it are never stored, and commands never run.
              </Empty>
              <input type="file" aria-label="Config file" onChange={choose} />
            </div>
            <TextField
              label="Or paste its text"
              mono
              rows={7}
              placeholder={'{ "mcpServers": { … } }'}
              {...bind('file')}
            />
            <Switch label="Overwrite servers of the same name" {...bind('overwrite')} />
            <FormError error={run.error} />
            <div class="row end">
              <Button submit variant="primary" busy={run.isPending} disabled={!values.file.trim()}>
                Preview
              </Button>
            </div>
          </Form>
        </Card>
      )}
    </Page>
  );
}

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`The file must be at most ${MAX_FILE_BYTES / 2 ** 20} MiB.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = ENCODINGS_BY_MARK[`${bytes[0]},${bytes[1]}`] ?? 'utf-8';
  try {
    // `file.text()` would silently replace the letters of any other encoding.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error('The file must be UTF-8 text. Save it as UTF-8, or paste its text.');
  }
}
