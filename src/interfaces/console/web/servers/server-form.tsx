import { PlugZap } from 'lucide-preact';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { isConflict, problemOf, refusal, request, unlessChanged } from '../api/client';
import { useAction } from '../api/queries';
import { formFieldOf } from '../keys/key-values';
import { navigate } from '../shell/router';
import { useUnsavedWork } from '../shell/unsaved-work';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { useConfirmation } from '../ui/confirm-dialog';
import { ConflictNotice } from '../ui/conflict-notice';
import { useEdited } from '../ui/edited';
import { ListField, SelectField, TextField } from '../ui/fields';
import { Form, FormError, checkedName, errorFor } from '../ui/form';
import { toast } from '../ui/toasts';
import { AccessFields } from './access-fields';
import { testConnection } from './connection-test';
import { exposuresOf, lossesOf } from './consequences';
import { CredentialFields } from './credential-fields';
import { inFormTerms } from './form-terms';
import { HeadersField } from './headers-field';
import { PolicyFields } from './policy-fields';
import { SaveActions } from './save-actions';
import { type ServerKind, hrefOf } from './server-routes';
import { SERVER_ROUTES } from './server-state';
import {
  SESSION_SCOPES,
  type ServerValues,
  TRANSPORTS,
  definitionOf,
  valuesOf,
} from './server-values';
import { TestResult } from './test-result';

/** Throws a refusal again, with the form's own fields and words. */
const inTermsOf = (values: ServerValues) => (error: unknown) => {
  const problems = problemOf(error)?.errors?.map(({ field, message }) => ({
    field: formFieldOf(field, values),
    message: inFormTerms(message),
  }));
  if (!problems) throw error;
  throw refusal(problems, inFormTerms((error as Error).message));
};

/** Adds a server of the tenant or of the user, or edits the `latest` version of one. */
export function ServerForm({ kind, latest }: { kind: ServerKind; latest?: McpServer }) {
  const { api, isPersonal } = kind;
  const { stored, values, binder, reload, isDeleted, isChanged } = useEdited(latest, valuesOf);
  const onSaved = useUnsavedWork(isChanged);
  const { dialog, confirms } = useConfirmation();
  const accepts = async (verb: string, warnings: string[]) =>
    warnings.length === 0 ||
    confirms({
      question: `${verb} with these changes?`,
      label: `${verb} anyway`,
      children: warnings.join(' '),
    });
  const save = useAction(
    async () => {
      const route = `${api}/${checkedName(values.name, 40)}`;
      const options = { headers: unlessChanged(stored), body: definitionOf(values, stored) };
      const warnings = [...lossesOf(values, stored), ...exposuresOf(values, stored)];
      if (!(await accepts('Save', warnings))) return undefined;
      return request<McpServer>('PUT', route, options).catch(inTermsOf(values));
    },
    {
      changes: SERVER_ROUTES,
      showsError: true,
      onSuccess: (saved) => {
        if (!saved) return;
        toast(`Saved ${saved.name}.`);
        onSaved();
        navigate(hrefOf(saved));
      },
    },
  );
  const test = useAction(
    async (tried: ServerValues) => {
      if (!(await accepts('Test', exposuresOf(tried, stored)))) return undefined;
      return testConnection(kind, tried, stored).catch(inTermsOf(tried));
    },
    { showsError: true },
  );

  const { error } = save.submittedAt > test.submittedAt ? save : test;
  const bind = binder(error);
  const errorAt = (field: string) => errorFor(field, problemOf(error)?.errors);
  const isOutdated = isConflict(error);
  const nameError = isOutdated ? error?.message : bind('name').error;
  const takeTheirs = () => {
    reload();
    save.reset();
    test.reset();
  };
  const testButton = (
    <Button icon={PlugZap} busy={test.isPending} onClick={() => test.mutate(values)}>
      Test connection
    </Button>
  );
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
      <CredentialFields {...{ values, bind, errorAt, stored, isPersonal }} />
      {!isPersonal && <AccessFields stored={stored?.access} {...bind('access')} />}
      <PolicyFields bind={bind} stored={stored} isPersonal={isPersonal}>
        {!isPersonal && (
          <SelectField
            label="Sessions"
            hint="Users who share a session see what the server keeps in it, such as an open page."
            options={SESSION_SCOPES}
            {...bind('sessionScope')}
          />
        )}
        <ListField
          label="Forwarded _meta keys"
          placeholder="openai/locale"
          hint="One key a line. The server gets these from a caller's _meta, and no others."
          {...bind('forwardMeta')}
        />
      </PolicyFields>

      <SaveActions
        cancelHref={stored ? hrefOf(stored) : kind.list[1]}
        isSaving={save.isPending}
        aside={testButton}
      >
        {(isDeleted || (isOutdated && stored)) && (
          <ConflictNotice noun="server" isDeleted={isDeleted} onReload={takeTheirs} />
        )}
        {!isOutdated && <FormError error={error} />}
        {test.data && test.variables === values && <TestResult result={test.data} tried={values} />}
      </SaveActions>
      {dialog}
    </Form>
  );
}
