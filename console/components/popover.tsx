import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  label: ComponentChildren;
  /** The accessible name, for a button that shows only an icon. */
  name?: string;
  class?: string;
  children(close: () => void): ComponentChildren;
}

const WINDOW_MARGIN = 12;

/** A button that opens a panel below it. The panel closes on Escape, or when a click or the focus goes elsewhere. */
export function Popover({ label, name, class: buttonClass, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const close = () => {
    setOpen(false);
    root.current?.querySelector("button")?.focus();
  };

  useLayoutEffect(() => {
    const content = root.current?.querySelector<HTMLElement>(".popover-content");
    if (!content) return;
    const overflow = content.getBoundingClientRect().right + WINDOW_MARGIN - document.documentElement.clientWidth;
    content.style.marginLeft = `${-Math.max(0, overflow)}px`;
    content.querySelector<HTMLElement>("input, a, button")?.focus({ preventScroll: true });

    const listening = new AbortController();
    const { signal } = listening;
    const closeIfOutside = ({ target }: Event) => root.current?.contains(target as Node) || setOpen(false);
    addEventListener("pointerdown", closeIfOutside, { signal });
    addEventListener("focusin", closeIfOutside, { signal });
    addEventListener("keydown", ({ key }) => key === "Escape" && close(), { signal });
    return () => listening.abort();
  }, [isOpen]);

  return (
    <div class="popover" ref={root}>
      <button
        type="button"
        class={buttonClass}
        aria-label={name}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        {label}
      </button>
      {isOpen && (
        <div class="popover-content" tabIndex={-1}>
          {children(close)}
        </div>
      )}
    </div>
  );
}
