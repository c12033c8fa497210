import { useLayoutEffect } from "preact/hooks";

/**
 * Shortcuts for the whole page, by `KeyboardEvent.key`. They are off while a text field has the focus. Without
 * `repeats`, a key that is held down acts once.
 */
export function useShortcuts(actions: Record<string, () => void>, { repeats = true } = {}): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const isTyping =
        event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea, select");
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
      event.preventDefault();
      if (repeats || !event.repeat) actions[event.key]?.();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}
