import type { ComponentChildren } from 'preact';
import { isConflict } from '../api/client';
import { ConflictNotice } from './conflict-notice';
import { TextField } from './fields';
import type { Bound } from './form';
import { FormDialog } from './form-dialog';

interface NamedDialogProps {
  noun: string;
  /** An example of a name. */
  placeholder: string;
  name: Bound<string>;
  /** What `useEdited` returned. */
  edited: { stored?: { name: string }; isDeleted: boolean; reload: () => void };
  save: { mutate: () => void; reset: () => void; isPending: boolean; error: Error | null };
  onClose: () => void;
  children: ComponentChildren;
}

/** The form for a new or stored thing that has a name, and whose save takes a precondition. */
export function NamedDialog({ noun, name, edited, save, ...props }: NamedDialogProps) {
  const { stored, isDeleted, reload } = edited;
  const isOutdated = isConflict(save.error);
  const takeTheirs = () => {
    reload();
    save.reset();
  };
  return (
    <FormDialog
      title={stored ? `Edit ${stored.name}` : `New ${noun}`}
      save={{ ...save, error: stored && isOutdated ? null : save.error }}
      onClose={props.onClose}
    >
      {!stored && (
        <TextField
          label="Name"
          required
          placeholder={props.placeholder}
          {...name}
          error={isOutdated ? save.error?.message : name.error}
        />
      )}
      {props.children}
      {stored && isOutdated && (
        <ConflictNotice noun={noun} isDeleted={isDeleted} onReload={takeTheirs} />
      )}
    </FormDialog>
  );
}
