import { Download } from 'lucide-preact';
import type { JsonObject } from '../../../../core/common/json/json';
import { Button } from './button';
import { CodeBlock, JsonBlock } from './exact-text';
import { formatBytes } from './format';
import { objectOf, textOf } from './json';
import { OutsideLink } from './outside-link';
import { saveFile } from './save-file';
import { toast } from './toasts';

const MEDIA_TYPE = /^(image|audio)\/[\w.+-]+/i;

/** One block of a tool's result or of a prompt. What it does not know, it shows as JSON. */
export function ContentBlock({ block }: { block: unknown }) {
  const { type, text, data, mimeType, uri, name, resource } = objectOf(block);
  if (type === 'text' && typeof text === 'string') return <CodeBlock text={text} />;
  if (typeof data === 'string') return <Binary base64={data} mimeType={textOf(mimeType)} />;
  if (type === 'resource') return <ResourceContent content={objectOf(resource)} />;
  if (type === 'resource_link' && typeof uri === 'string') {
    return (
      <p>
        <strong>{textOf(name)}</strong>{' '}
        <OutsideLink href={uri}>
          <code>{uri}</code>
        </OutsideLink>
      </p>
    );
  }
  return <JsonBlock value={block} />;
}

export function ResourceContent({
  content: { uri, text, blob, mimeType },
}: {
  content: JsonObject;
}) {
  return (
    <div class="stack tight">
      <code class="muted">{textOf(uri)}</code>
      {typeof text === 'string' && <CodeBlock text={text} />}
      {typeof blob === 'string' && (
        <Binary base64={blob} mimeType={textOf(mimeType)} uri={textOf(uri)} />
      )}
    </div>
  );
}

/** The last part of the URI if that is a plain file name, or else one made from the media type. */
function fileNameOf(uri = '', mimeType = ''): string {
  const last =
    uri
      .replace(/[?#].*/s, '')
      .split('/')
      .at(-1) ?? '';
  if (/^\w[\w.-]{0,99}\.\w+$/.test(last)) return last;
  return `result.${/^\w+\/([a-z\d]{2,4})(?:$|[+;])/i.exec(mimeType)?.[1] ?? 'bin'}`;
}

function download(base64: string, name: string): void {
  let bytes;
  try {
    bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  } catch {
    return toast('The server sent data that is not valid base64.', 'danger');
  }
  // With the server's own type, the browser could open it as a page of this origin.
  saveFile(name, new Blob([bytes], { type: 'application/octet-stream' }));
}

/** In an `img`, even SVG runs no script and loads nothing. */
function Binary({ base64, mimeType, uri }: { base64: string; mimeType?: string; uri?: string }) {
  const [type, kind] = MEDIA_TYPE.exec(mimeType?.toLowerCase() ?? '') ?? [];
  const src = `data:${type};base64,${base64}`;
  const name = fileNameOf(uri, mimeType);
  return (
    <div class="stack tight">
      {kind === 'image' && <img class="media" src={src} alt="An image from the server" />}
      {kind === 'audio' && <audio class="media" src={src} controls />}
      <div class="row">
        <Button icon={Download} onClick={() => download(base64, name)}>
          Download {name}
        </Button>
        <span class="muted small">
          {mimeType ?? 'Binary data'}, about {formatBytes(Math.floor(base64.length * 0.75))}
        </span>
      </div>
    </div>
  );
}
