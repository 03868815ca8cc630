import { useState } from 'preact/hooks';

/** Which item of a list has its form open, with the latest version of it. Without a name it is a new one. */
export function useEditing<Item extends { name: string }>(items: Item[] = []) {
  const [opened, setOpened] = useState<{ name?: string }>();
  const form = opened && {
    latest: items.find(({ name }) => name === opened.name),
    // A slow save may close its form after the user has closed it and opened another.
    onClose: () => setOpened((shown) => (shown === opened ? undefined : shown)),
  };
  return { form, edit: (name?: string) => setOpened({ name }) };
}
