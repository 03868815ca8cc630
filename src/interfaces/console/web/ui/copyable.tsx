import { Copy } from 'lucide-preact';
import { useRef } from 'preact/hooks';
import { IconButton } from './button';
import { toast } from './toasts';

/** A text of several lines keeps them. */
export function Copyable({ text, label }: { text: string; label: string }) {
  const code = useRef<HTMLElement>(null);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      toast(`Copied the ${label}.`);
    } catch {
      // A page served over plain http has no clipboard.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      toast(`The ${label} is selected, ready to copy.`);
    }
  };
  return (
    <span class={`copyable ${text.includes('\n') ? 'lines' : ''}`}>
      <code ref={code}>{text}</code>
      <IconButton icon={Copy} label={`Copy the ${label}`} onClick={() => void copy()} />
    </span>
  );
}
