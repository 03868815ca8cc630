import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button, type ButtonProps } from './button';

interface DialogButtonProps extends Pick<ButtonProps, 'icon' | 'variant' | 'busy'> {
  label: string;
  children: (close: () => void) => ComponentChildren;
}

/** The dialog is made once, on opening, so it acts on what was on screen then and not on a later version. */
export function DialogButton({ label, children, ...button }: DialogButtonProps) {
  const [dialog, setDialog] = useState<ComponentChildren>();
  const open = () => {
    // A slow save may close its dialog after the user has closed it and opened another.
    const opened = children(() =>
      setDialog((shown: ComponentChildren) => (shown === opened ? undefined : shown)),
    );
    setDialog(opened);
  };
  return (
    <>
      <Button {...button} onClick={open}>
        {label}
      </Button>
      {dialog}
    </>
  );
}
