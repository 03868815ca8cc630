import { useSeesServers } from '../shell/caller';
import { PERSONAL, SHARED } from './server-routes';
import { useMyServers } from './server-state';

/** The server behind one of the caller's tools. A personal one has no tools while its name is taken. */
export function ServerLink({ name, ...props }: { name: string; class?: string }) {
  const isMine = useMyServers().data?.some((it) => it.name === name && it.status.toolCount > 0);
  if (!useSeesServers()) return <span {...props}>{name}</span>;
  return (
    <a {...props} href={`${(isMine ? PERSONAL : SHARED).list[1]}/${name}`}>
      {name}
    </a>
  );
}
