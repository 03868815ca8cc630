import { diffWordsWithSpace } from 'diff';
import { useMemo } from 'preact/hooks';
import type { McpToolDifference } from '../../../../remote/catalog/tool-diff';
import { ExactText } from '../ui/exact-text';
import { asText } from '../ui/json';
import { hasRightToLeft } from '../ui/text-pieces';

/** Beyond this, a diff costs too much time and tells too little, so the sides are shown whole. */
const MAX_EDITED_WORDS = 200;

export function Differences({ diff }: { diff: McpToolDifference[] }) {
  const parts = diff.map((part) => (
    <Difference key={JSON.stringify(part.path)} difference={part} />
  ));
  return <>{parts}</>;
}

/** One changed part of a tool: its old and its new value, with the words that differ stressed. */
function Difference({ difference: { path, before, after } }: { difference: McpToolDifference }) {
  const words = useMemo(() => {
    if (typeof before !== 'string' || typeof after !== 'string') return undefined;
    // Cut into stressed and plain parts, a right-to-left sentence would be drawn out of order.
    if (hasRightToLeft(before + after)) return undefined;
    return diffWordsWithSpace(before, after, { maxEditLength: MAX_EDITED_WORDS });
  }, [before, after]);

  const side = (whole: unknown, kind: 'removed' | 'added') => {
    if (!words) return <ExactText text={asText(whole, 2)} />;
    return words.map((word, index) => {
      const text = <ExactText key={index} text={word.value} />;
      if (word[kind]) return <b key={index}>{text}</b>;
      return !word.added && !word.removed && text;
    });
  };
  return (
    <div class="stack tight">
      <code class="muted">
        <ExactText text={path.join(' › ')} />
      </code>
      <div class="code exact diff mono prose">
        {before !== undefined && <del>{side(before, 'removed')}</del>}
        {after !== undefined && <ins>{side(after, 'added')}</ins>}
      </div>
    </div>
  );
}
