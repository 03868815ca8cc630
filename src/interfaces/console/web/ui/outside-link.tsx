import type { ComponentChildren } from 'preact';

/** An address from a remote server could run script, as `javascript:` does. */
export const isWebUrl = (url: string) => /^https?:\/\//i.test(url);

export function OutsideLink({ href, children }: { href: string; children: ComponentChildren }) {
  if (!isWebUrl(href)) return <span>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
