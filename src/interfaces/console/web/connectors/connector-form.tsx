import type { McpServer } from '../../../../registry/servers/server-definition';
import { ifMatch, isConflict, problemOf, refusal, request } from '../api/client';
import { useAction } from '../api/queries';
import { BLANK_KEY, type TypedKey, headerValueOf } from '../keys/entered-keys';
import { KeyField } from '../keys/key-field';
import { StoredKeyField } from '../keys/stored-key-field';
import { AccessFields } from '../servers/access-fields';
import { PolicyFields } from '../servers/policy-fields';
import { policyOf, policyValuesOf } from '../servers/policy-values';
import { SaveActions } from '../servers/save-actions';
import { hrefOf, routeOf } from '../servers/server-routes';
import { SERVER_ROUTES } from '../servers/server-state';
import { navigate } from '../shell/router';
import { useUnsavedWork } from '../shell/unsaved-work';
import { Card } from '../ui/card';
import { ConflictNotice } from '../ui/conflict-notice';
import { changedFields, useEdited } from '../ui/edited';
import { Switch } from '../ui/fields';
import { Form, FormError, errorFor } from '../ui/form';
import { toast } from '../ui/toasts';
import { hasKeyFor, useConnectorOf } from './connector-state';
import { explainLocks } from './locks';

const valuesOf = (server: McpServer) => ({
  ...policyValuesOf(server),
  enabled: server.enabled,
  /** By header. One that is null or left out keeps its stored key. */
  secretHeaders: {} as Record<string, TypedKey | null>,
});

type Values = ReturnType<typeof valuesOf>;

/** Only what was changed, so that the rest goes on following the application. */
function changesOf(values: Values, stored: McpServer) {
  const settingsOf = (it: Values) => ({ ...policyOf(it, stored), enabled: it.enabled });
  const typed = Object.entries(values.secretHeaders).flatMap(([header, key]) =>
    key ? [[header, headerValueOf(header, key)] as const] : [],
  );
  const blank = typed.filter(([header, value]) => !value && hasKeyFor(stored, header));
  if (blank.length > 0)
    throw refusal(
      blank.map(([it]) => ({ field: `secretHeaders.${it}`, message: 'enter the key' })),
    );
  return {
    ...changedFields(settingsOf(valuesOf(stored)), settingsOf(values)),
    secretHeaders: Object.fromEntries(typed.filter(([, value]) => value)),
  };
}

/** What a tenant may change about a connector. How it is reached is the application's. */
export function ConnectorForm({ latest }: { latest: McpServer }) {
  const { stored, values, binder, reload, isChanged } = useEdited(latest, valuesOf);
  const onSaved = useUnsavedWork(isChanged);
  const { title = stored.name, tenantHeaders = [] } = useConnectorOf(stored) ?? {};
  const save = useAction(
    () =>
      request('PATCH', routeOf(stored), {
        headers: ifMatch(stored),
        body: changesOf(values, stored),
      }).catch(explainLocks),
    {
      changes: SERVER_ROUTES,
      showsError: true,
      onSuccess: () => {
        toast(`Saved ${title}.`);
        onSaved();
        navigate(hrefOf(stored));
      },
    },
  );
  const { error } = save;
  const bind = binder(error);
  const keyField = (header: string) => {
    const { value: keys, onChange } = bind('secretHeaders');
    const key = keys[header] ?? null;
    const field = {
      label: header,
      header,
      onChange: (next: TypedKey | null) => onChange({ ...keys, [header]: next }),
      error: errorFor(`secretHeaders.${header}`, problemOf(error)?.errors),
    };
    if (hasKeyFor(stored, header)) return <StoredKeyField key={header} {...field} value={key} />;
    return <KeyField key={header} {...field} hint="Not entered yet." value={key ?? BLANK_KEY} />;
  };
  const takeTheirs = () => {
    reload();
    save.reset();
  };
  return (
    <Form onSubmit={() => save.mutate()} error={error}>
      <Card
        title="Connector"
        description="This application provides it. You can make its settings stricter, but not looser."
      >
        <Switch
          label="Enabled"
          hint="While it is off, nobody has its tools."
          {...bind('enabled')}
        />
        {tenantHeaders.map(keyField)}
      </Card>
      <AccessFields stored={stored.access} {...bind('access')} />
      <PolicyFields bind={bind} stored={stored} />
      <SaveActions cancelHref={hrefOf(stored)} isSaving={save.isPending}>
        {isConflict(error) ? (
          <ConflictNotice noun="connector" onReload={takeTheirs} />
        ) : (
          <FormError error={error} />
        )}
      </SaveActions>
    </Form>
  );
}
