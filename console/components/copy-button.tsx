import { useState } from "preact/hooks";
import { BASE_URL } from "../api.ts";
import { type Changes, here } from "../state/location.ts";
import { Icon } from "./icon.tsx";

export function CopyButton({ label, text }: { label: string; text(): string }) {
  const [isDone, setDone] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text());
      setDone(true);
      setTimeout(() => setDone(false), 1500);
    } catch {
      // Over plain HTTP there is no clipboard.
      prompt("Copy this:", text());
    }
  };
  return (
    <button type="button" onClick={copy}>
      <Icon name={isDone ? "done" : "copy"} />
      {label}
    </button>
  );
}

export const CopyLink = ({ changes = {} }: { changes?: Changes }) => (
  <CopyButton label="Copy link" text={() => BASE_URL + here(changes)} />
);
