import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useList } from '../api/queries';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Dialog } from '../ui/dialog';
import { Loaded } from '../ui/loaded';
import { type Column, LongTable } from '../ui/table';
import { Notice } from '../ui/notice';

interface ListedEntry {
  name: string;
  title?: string;
  description?: string;
}

interface EntryListProps<Item> {
  route: string;
  noun: string;
  idOf: (item: Item) => string;
  empty: ComponentChildren;
  /** What the dialog of an opened item shows. */
  children: (item: Item) => ComponentChildren;
}

/** A server's resources or prompts, each of which opens in a dialog. */
export function EntryList<Item extends ListedEntry>({
  route,
  noun,
  idOf,
  empty,
  children,
}: EntryListProps<Item>) {
  const entries = useList<Item>(route);
  const [opened, setOpened] = useState<Item>();
  const titleOf = ({ title, name }: Item) => title ?? name;
  const columns: Column<Item>[] = [
    {
      title: noun,
      kind: 'main',
      cell: (item) => (
        <>
          <p class="name">{titleOf(item)}</p>
          {idOf(item) !== titleOf(item) && <code class="muted clamp">{idOf(item)}</code>}
          <p class="muted small clamp">{item.description}</p>
        </>
      ),
    },
    {
      title: 'Actions',
      kind: 'actions',
      cell: (item) => <Button onClick={() => setOpened(item)}>Open</Button>,
    },
  ];
  return (
    <Card flush>
      {entries.data?.hasMore && (
        <Notice tone="neutral">The server has more than can be listed.</Notice>
      )}
      <Loaded query={entries}>
        {({ items }) => <LongTable columns={columns} rows={items} keyOf={idOf} empty={empty} />}
      </Loaded>
      {opened && (
        <Dialog title={titleOf(opened)} onClose={() => setOpened(undefined)}>
          {children(opened)}
        </Dialog>
      )}
    </Card>
  );
}
