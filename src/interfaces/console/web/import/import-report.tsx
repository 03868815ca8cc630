import type {
  McpImportEntry,
  McpImportOutcome,
  McpImportReport,
} from '../../../../registry/config-files/import-report';
import { Secret } from '../servers/secrets-card';
import { type Looks, StateBadge } from '../ui/badge';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { plural } from '../ui/format';
import { Notice } from '../ui/notice';
import { type Column, LongTable } from '../ui/table';

const OUTCOMES: Looks<McpImportOutcome> = {
  added: ['New', 'success'],
  renamed: ['Renamed', 'info'],
  updated: ['Overwritten', 'warning'],
  unchanged: ['Unchanged', 'neutral'],
  skipped: ['Skipped', 'neutral'],
};

const COLUMNS: Column<McpImportEntry>[] = [
  { title: 'Entry', kind: 'main', cell: (entry) => <Entry entry={entry} /> },
  { title: 'Outcome', cell: ({ outcome }) => <StateBadge look={OUTCOMES[outcome]} /> },
];

interface ReportProps {
  report: McpImportReport;
  onBack: () => void;
  onImport: () => void;
}

export function ImportReport({ report: { dryRun, entries }, onBack, onImport }: ReportProps) {
  const written = entries.filter(({ outcome }) => outcome !== 'skipped' && outcome !== 'unchanged');
  const servers = plural(written.length, 'server');
  return (
    <>
      {dryRun ? (
        <Notice tone="info" title="This is a preview">
          Nothing is saved yet. The file has {plural(entries.length, 'server')}.
        </Notice>
      ) : (
        <Notice tone="success" title={`Imported ${servers}`} />
      )}
      {entries.length > 0 && (
        <Card flush>
          <LongTable
            columns={COLUMNS}
            rows={entries}
            keyOf={({ source, name }) => `${source}/${name}`}
          />
        </Card>
      )}
      <div class="row end">
        <Button onClick={onBack}>Back</Button>
        {dryRun ? (
          <Button variant="primary" disabled={written.length === 0} onClick={onImport}>
            Import {servers}
          </Button>
        ) : (
          <Button variant="primary" href="#/servers">
            See the servers
          </Button>
        )}
      </div>
    </>
  );
}

function Entry({
  entry: { source, name, endpoint, reason, notes, secrets, changes },
}: {
  entry: McpImportEntry;
}) {
  return (
    <div class="stack tight">
      <div>
        <p class="name">{name && name !== source ? `${source} → ${name}` : source}</p>
        {[endpoint, reason, ...notes].map(
          (text) =>
            text && (
              <p key={text} class="muted small">
                {text}
              </p>
            ),
        )}
      </div>
      {changes.length > 0 && (
        <ul class="small" aria-label="Changes">
          {changes.map(({ field, before, after }) => (
            <li key={field}>
              {field}: <Value value={before} /> → <Value value={after} />
            </li>
          ))}
        </ul>
      )}
      {secrets.map((secret) => (
        <Secret key={secret.field} secret={secret} />
      ))}
    </div>
  );
}

function Value({ value }: { value: unknown }) {
  return value === null ? <>not set</> : <code>{JSON.stringify(value)}</code>;
}
