import type { ComponentChildren } from "preact";

/** It takes the focus, so that a keyboard can scroll it even if it holds no link. */
export const ScrollBox = ({ class: more = "", children }: { class?: string; children: ComponentChildren }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: scrolling is its interaction
  <div class={`scroll ${more}`} tabIndex={0}>
    {children}
  </div>
);
