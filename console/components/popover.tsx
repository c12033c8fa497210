import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  label: ComponentChildren;
  /** For a button whose label has no words. */
  name?: string;
  class?: string;
  children(close: () => void): ComponentChildren;
}

const EDGE = 12;

/** A button with a sheet under it, which Escape, a click elsewhere or tabbing away closes. */
export function Popover({ label, name, class: buttonClass, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const close = () => {
    setOpen(false);
    root.current?.querySelector("button")?.focus();
  };

  useLayoutEffect(() => {
    const sheet = root.current?.querySelector<HTMLElement>(".sheet");
    if (!sheet) return;
    const overflow = sheet.getBoundingClientRect().right + EDGE - document.documentElement.clientWidth;
    sheet.style.marginLeft = `${-Math.max(0, overflow)}px`;
    sheet.querySelector<HTMLElement>("input, a, button")?.focus({ preventScroll: true });

    const listening = new AbortController();
    const { signal } = listening;
    const leave = ({ target }: Event) => root.current?.contains(target as Node) || setOpen(false);
    addEventListener("pointerdown", leave, { signal });
    addEventListener("focusin", leave, { signal });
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
        <div class="sheet" tabIndex={-1}>
          {children(close)}
        </div>
      )}
    </div>
  );
}
