import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Runlight`;
  }, [title]);
}

export function PageHeader({ title, note, children }: { title: string; note?: string; children?: ComponentChildren }) {
  useTitle(title);
  return (
    <header class="page-header">
      <h1>{title}</h1>
      <p class="faint">{note}</p>
      <div class="controls">{children}</div>
    </header>
  );
}
