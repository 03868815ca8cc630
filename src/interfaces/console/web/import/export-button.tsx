import { Download } from 'lucide-preact';
import type { McpConfigFile } from '../../../../registry/config-files/export-format';
import { request } from '../api/client';
import { useAction } from '../api/queries';
import { ConfirmButton } from '../ui/confirm-button';
import { saveFile } from '../ui/save-file';

function download(file: McpConfigFile): void {
  const blob = new Blob([JSON.stringify(file, null, 2), '\n'], { type: 'application/json' });
  saveFile('mcp-servers.json', blob);
}

export function ExportButton() {
  const fetchFile = useAction(() => request<McpConfigFile>('GET', 'export'), {
    onSuccess: download,
  });
  return (
    <ConfirmButton
      variant="quiet"
      icon={Download}
      label="Export"
      question="Export the servers?"
      isHarmless
      busy={fetchFile.isPending}
      onConfirm={() => fetchFile.mutate()}
    >
      The file is not a full backup. The values of headers, all keys and all sign-ins are left out,
      so an import elsewhere needs them again.
    </ConfirmButton>
  );
}
