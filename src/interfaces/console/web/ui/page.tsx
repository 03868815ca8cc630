import { ChevronLeft } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

interface PageProps {
  title: string;
  /** Beside the title. */
  badge?: ComponentChildren;
  description?: ComponentChildren;
  back?: [label: string, href: string];
  actions?: ComponentChildren;
  narrow?: boolean;
  children: ComponentChildren;
}

export function Page({ title, badge, description, back, actions, narrow, children }: PageProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · MCP Catalog`;
    scrollTo(0, 0);
    // As after a page load: a screen reader reads the title, and Tab goes on from there.
    if (!document.activeElement?.closest('main')) heading.current?.focus();
  }, [title]);
  return (
    <div class={`page ${narrow ? 'narrow' : ''}`}>
      <header class="page-header">
        <div class="page-heading">
          {back && (
            <a class="back" href={back[1]}>
              <ChevronLeft />
              {back[0]}
            </a>
          )}
          <div class="row">
            <h1 ref={heading} tabIndex={-1}>
              {title}
            </h1>
            {badge}
          </div>
          {description && <p class="muted">{description}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}
