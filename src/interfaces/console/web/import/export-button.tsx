import { Download } from 'lucide-preact';
import type { McpConfigFile } from '../../../../registry/config-files/export-format';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { Button } from '../ui/button';

function download(file: McpConfigFile): void {
  const blob = new Blob([JSON.stringify(file, null, 2), '\n'], { type: 'application/json' });
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: 'mcp-servers.json' }).click();
  URL.revokeObjectURL(href);
}

export function ExportButton() {
  const fetchFile = useAction(() => request<McpConfigFile>('GET', 'export'), {
    onSuccess: download,
  });
  return (
    <Button
      variant="quiet"
      icon={Download}
      busy={fetchFile.isPending}
      onClick={() => fetchFile.mutate()}
    >
      Export
    </Button>
  );
}
