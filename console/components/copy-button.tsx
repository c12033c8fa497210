import { useState } from "preact/hooks";
import { consoleUrl } from "../api.ts";
import { currentHref, type QueryChanges } from "../state/location.ts";
import { Icon } from "./icon.tsx";

export function CopyButton({ label, text }: { label: string; text(): string }) {
  const [isDone, setDone] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text());
      setDone(true);
      setTimeout(() => setDone(false), 1500);
    } catch {
      // Browsers offer the clipboard only over HTTPS and on localhost.
      prompt("The browser blocked the clipboard. Copy the text from here:", text());
    }
  };
  return (
    <button type="button" onClick={copy}>
      <Icon name={isDone ? "done" : "copy"} />
      {label}
    </button>
  );
}

export const CopyLink = ({ changes = {} }: { changes?: QueryChanges }) => (
  <CopyButton label="Copy link" text={() => consoleUrl() + currentHref(changes)} />
);
