import { PlugZap } from 'lucide-preact';
import type { McpTestResult } from '../../../../remote/discovery/server-tester';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { isConflict, path, request, unlessChanged } from '../api/client';
import { useAction } from '../api/queries';
import { navigate } from '../shell/router';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { ConflictNotice } from '../ui/conflict-notice';
import { SelectField, TextField } from '../ui/fields';
import { Form, FormError, useValues } from '../ui/form';
import { toast } from '../ui/toasts';
import { CredentialFields } from './credential-fields';
import { HeadersField } from './headers-field';
import { PolicyFields } from './policy-fields';
import { SERVER_ROUTES } from './server-state';
import { type ServerValues, TRANSPORTS, definitionOf, valuesOf } from './server-values';
import { TestResult } from './test-result';

interface ServerFormProps {
  /** The version that is being edited. */
  stored?: McpServer;
  onReload?: () => void;
}

export function ServerForm({ stored, onReload }: ServerFormProps) {
  const [values, binder] = useValues(valuesOf(stored));
  const save = useAction(
    () =>
      request<McpServer>('PUT', path`mcp-servers/${values.name.trim()}`, {
        headers: unlessChanged(stored),
        body: definitionOf(values, stored),
      }),
    {
      changes: SERVER_ROUTES,
      showsError: true,
      onSuccess: ({ name }) => {
        toast(`Saved ${name}.`);
        navigate(`#/servers/${name}`);
      },
    },
  );
  const test = useAction(
    (tried: ServerValues) =>
      request<McpTestResult>('POST', 'mcp-servers/test', {
        body: { ...definitionOf(tried, stored), name: stored?.name },
      }),
    { showsError: true },
  );

  const { error } = save.submittedAt > test.submittedAt ? save : test;
  const bind = binder(error);
  const isOutdated = isConflict(error);
  const nameError = isOutdated ? error?.message : bind('name').error;
  return (
    <Form onSubmit={() => save.mutate()} error={error}>
      <Card title="Connection">
        {!stored && (
          <TextField
            label="Name"
            required
            placeholder="github"
            hint="Letters, digits, _ and -. Its tools are named after it, as in github_search."
            {...bind('name')}
            error={nameError}
          />
        )}
        <TextField
          label="Endpoint"
          required
          mono
          placeholder="https://mcp.example.com/mcp"
          {...bind('endpoint')}
        />
        <div class="columns">
          <TextField label="Description" rows={1} {...bind('description')} />
          <SelectField label="Transport" options={TRANSPORTS} {...bind('transport')} />
        </div>
        <HeadersField stored={Object.keys(stored?.headers ?? {})} {...bind('headers')} />
      </Card>
      <CredentialFields bind={bind} />
      <PolicyFields bind={bind} allowsNone={stored?.allowedTools?.length === 0} />

      <div class="form-actions stack tight">
        {isOutdated && onReload && <ConflictNotice noun="server" onReload={onReload} />}
        {!isOutdated && <FormError error={error} />}
        {test.data && test.variables === values && <TestResult result={test.data} />}
        <div class="row between">
          <Button icon={PlugZap} busy={test.isPending} onClick={() => test.mutate(values)}>
            Test connection
          </Button>
          <div class="row">
            <Button variant="quiet" href={`#/servers/${stored?.name ?? ''}`}>
              Cancel
            </Button>
            <Button submit variant="primary" busy={save.isPending}>
              Save
            </Button>
          </div>
        </div>
      </div>
    </Form>
  );
}
