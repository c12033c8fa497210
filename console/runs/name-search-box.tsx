import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Range } from "../../src/input/time.ts";
import { useShortcuts } from "../hooks/use-shortcuts.ts";
import { appLocation, currentHref, navigate } from "../state/location.ts";
import { replaceSearch, termKinds, typedName } from "./search-scopes.ts";

interface Props {
  range: Range | undefined;
  label: string;
  placeholder: string;
}

/** A search box for the filter `q` alone. It finds labels and ids in any spelling, as the box above the runs does. */
export function NameSearchBox({ range, label, placeholder }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const searched = typedName(appLocation.value.query);
  useLayoutEffect(() => {
    if (input.current) input.current.value = searched;
  }, [searched]);
  useShortcuts({ "/": () => input.current?.select() });

  const pending = useRef<AbortController>(null);
  useEffect(() => () => pending.current?.abort(), []);
  async function submit(term: string): Promise<void> {
    pending.current?.abort();
    pending.current = new AbortController();
    const { signal } = pending.current;
    // If the lookup fails, the term is searched as it was typed, and the list reports an outage itself.
    const kinds = term && range ? await termKinds(term, range, signal).catch(() => undefined) : undefined;
    if (signal.aborted) return;
    const next = term ? ({ scope: "q", term, spelling: kinds?.spelling } as const) : undefined;
    navigate(currentHref(replaceSearch({ scope: "q", term: searched }, next)));
  }

  return (
    <input
      ref={input}
      type="search"
      class="wide"
      aria-label={label}
      placeholder={placeholder}
      onInput={({ currentTarget }) => currentTarget.value === "" && submit("")}
      onKeyDown={({ key, isComposing, currentTarget }) =>
        key === "Enter" && !isComposing && submit(currentTarget.value.trim())
      }
    />
  );
}
