import type { JsonObject } from '../../../../core/common/json/json';
import { CodeBlock, JsonBlock } from './exact-text';
import { formatBytes } from './format';
import { objectOf, textOf } from './json';
import { OutsideLink } from './outside-link';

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
      {typeof blob === 'string' && <Binary base64={blob} mimeType={textOf(mimeType)} />}
    </div>
  );
}

/** In an `img`, even SVG runs no script and loads nothing. */
function Binary({ base64, mimeType = 'Binary data' }: { base64: string; mimeType?: string }) {
  const [type, kind] = MEDIA_TYPE.exec(mimeType.toLowerCase()) ?? [];
  const src = `data:${type};base64,${base64}`;
  if (kind === 'image') return <img class="media" src={src} alt="An image from the server" />;
  if (kind === 'audio') return <audio class="media" src={src} controls />;
  return (
    <p class="muted">
      {mimeType}, about {formatBytes(Math.floor(base64.length * 0.75))}, which cannot be shown here.
    </p>
  );
}
