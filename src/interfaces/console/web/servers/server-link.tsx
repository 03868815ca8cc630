import { useSeesServers } from '../shell/caller';

export function ServerLink({ name, ...props }: { name: string; class?: string }) {
  if (!useSeesServers()) return <span {...props}>{name}</span>;
  return (
    <a {...props} href={`#/servers/${name}`}>
      {name}
    </a>
  );
}
