import { useState } from 'preact/hooks';
import { useValues } from './form';

/**
 * A form's values, and the version that they are an edit of. It holds on to that version, so that a
 * save never undoes another's edit. `reload` moves to the latest, and keeps what the user has changed.
 * If the latest is undefined, as after a delete, all values stay.
 */
export function useEdited<Stored, Values extends object>(
  latest: Stored,
  valuesOf: (stored: Stored) => Values,
) {
  const [stored, setStored] = useState(latest);
  const [values, binder, setValues] = useValues(valuesOf(stored));
  const reload = () => {
    if (latest) setValues({ ...valuesOf(latest), ...changedFields(valuesOf(stored), values) });
    setStored(latest);
  };
  const isChanged = Object.keys(changedFields(valuesOf(stored), values)).length > 0;
  return { stored, values, binder, reload, isChanged, isDeleted: !!stored && !latest };
}

export function changedFields<Fields extends object>(before: Fields, after: Fields) {
  const changed = Object.entries(after).filter(
    ([field, value]) => JSON.stringify(value) !== JSON.stringify(before[field as keyof Fields]),
  );
  return Object.fromEntries(changed) as Partial<Fields>;
}
