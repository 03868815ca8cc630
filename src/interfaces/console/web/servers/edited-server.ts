import { useState } from 'preact/hooks';
import type { McpServer } from '../../../../registry/servers/server-definition';
import { useValues } from '../ui/form';

/**
 * A form's values, and the version that they are an edit of. It holds on to that version, so that a
 * save never undoes another's edit. `reload` moves to the latest, and keeps what the user has changed.
 */
export function useEditedServer<Server extends McpServer | undefined, Values extends object>(
  latest: Server,
  valuesOf: (server: Server) => Values,
) {
  const [stored, setStored] = useState(latest);
  const [values, binder, setValues] = useValues(valuesOf(stored));
  const reload = () => {
    setValues({ ...valuesOf(latest), ...changedFields(valuesOf(stored), values) });
    setStored(latest);
  };
  return { stored, values, binder, reload };
}

export function changedFields<Fields extends object>(before: Fields, after: Fields) {
  const changed = Object.entries(after).filter(
    ([field, value]) => JSON.stringify(value) !== JSON.stringify(before[field as keyof Fields]),
  );
  return Object.fromEntries(changed) as Partial<Fields>;
}
