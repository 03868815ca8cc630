import { useState } from 'preact/hooks';
import type {
  McpImportedSecret,
  McpImportEntry,
  McpImportOutcome,
  McpImportReport,
} from '../../../../registry/config-files/import-report';
import type { KeyTarget } from '../keys/enter-keys';
import { withoutEnteredNames } from '../keys/entered-keys';
import { Secret } from '../keys/secret';
import { inFormTerms, labelOf } from '../servers/form-terms';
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

const columnsOf = (isSaved: boolean): Column<McpImportEntry>[] => [
  { title: 'Entry', kind: 'main', cell: (entry) => <Entry entry={entry} isSaved={isSaved} /> },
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
            columns={columnsOf(!dryRun)}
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

function Entry({ entry, isSaved }: { entry: McpImportEntry; isSaved: boolean }) {
  const { source, name, endpoint, reason, notes, secrets, changes } = entry;
  const server = isSaved && name && endpoint ? { name, endpoint } : undefined;
  return (
    <div class="stack tight">
      <div>
        <p class="name">{name && name !== source ? `${source} → ${name}` : source}</p>
        {[endpoint, reason, ...notes].map(
          (text) =>
            text && (
              <p key={text} class="muted small">
                {inFormTerms(text)}
              </p>
            ),
        )}
      </div>
      {changes.length > 0 && (
        <ul class="small" aria-label="Changes">
          {changes.map(({ field, before, after }) => (
            <li key={field}>
              {labelOf(field)}: <Value value={before} /> → <Value value={after} />
            </li>
          ))}
        </ul>
      )}
      {secrets.map((secret) => (
        <ImportedSecret key={secret.field} secret={secret} server={server} />
      ))}
    </div>
  );
}

/** The report is not read again, so it has to remember a key that is entered from it. */
function ImportedSecret({ secret, server }: { secret: McpImportedSecret; server?: KeyTarget }) {
  const [wasEntered, setEntered] = useState(false);
  return (
    <Secret
      secret={secret}
      server={server}
      isNowEntered={wasEntered}
      onEntered={() => setEntered(true)}
    />
  );
}

function Value({ value }: { value: unknown }) {
  return value === null ? <>not set</> : <code>{JSON.stringify(withoutEnteredNames(value))}</code>;
}
