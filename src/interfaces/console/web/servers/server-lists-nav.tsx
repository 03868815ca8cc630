import { useCan } from '../shell/caller';
import { useFeatures } from '../shell/features';
import { useRoute } from '../shell/router';

/** Links the lists of shared and personal servers, where there is more than one. */
export function ServerListsNav() {
  const can = useCan();
  const [current = 'servers'] = useRoute().segments;
  if (!useFeatures().personalServers || !can('agent')) return null;
  const lists = {
    servers: 'Shared',
    'my-servers': 'My servers',
    ...(can('admin') && { 'personal-servers': "All users' servers" }),
  };
  return (
    <nav class="tabs" aria-label="Lists">
      {Object.entries(lists).map(([id, label]) => (
        <a key={id} href={`#/${id}`} aria-current={id === current ? 'page' : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
