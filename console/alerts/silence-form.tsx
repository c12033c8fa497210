import { useEffect, useRef, useState } from "preact/hooks";
import type { Alert } from "../../collector/api/schemas/alerts.ts";
import { formatTime } from "../../src/input/time.ts";
import { parseJson } from "../../src/otlp/attributes.ts";
import { create } from "../api.ts";
import { ErrorMessage } from "../components/status-messages.tsx";
import { plural } from "../format.ts";
import { preferences } from "../state/preferences.ts";
import { LabelList } from "./labels.tsx";
import { activeOf, type Labels } from "./use-alerts.ts";

const HOURS = { "1 hour": 1, "4 hours": 4, "1 day": 24, "1 week": 168 };

/** The labels come from a link, which a chat app may have cut short. */
function labelsIn(json: string): Labels | undefined {
  const value = parseJson(json);
  const isMap = typeof value === "object" && value !== null && !Array.isArray(value);
  return isMap && Object.values(value).every((each) => typeof each === "string") ? (value as Labels) : undefined;
}

interface Props {
  /** The labels to offer, as JSON. */
  labels: string;
  /** Absent while the alerts are unknown. */
  rules?: Alert[];
  onDone(): void;
}

export function SilenceForm({ labels, rules, onDone }: Props) {
  const offered = labelsIn(labels);
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const [typed, setTyped] = useState("");
  const [hours, setHours] = useState(4);
  const [comment, setComment] = useState("");
  const [{ isSending, error }, setRequest] = useState<{ isSending?: boolean; error?: string }>({});
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.focus(), []);

  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(typed) ?? [];
  const entries = Object.entries(offered ?? {}).filter(([each]) => !leftOut.includes(each));
  if (name) entries.push([name.trim(), value.trim()]);
  const matching = activeOf(rules ?? []).filter(({ instance }) =>
    entries.every(([each, wanted]) => (instance.labels[each] ?? "") === wanted),
  );
  const endsAt = () => Date.now() + hours * 3_600_000;
  const toggle = (each: string) =>
    setLeftOut(leftOut.includes(each) ? leftOut.filter((other) => other !== each) : [...leftOut, each]);

  function submit(event: Event) {
    event.preventDefault();
    setRequest({ isSending: true });
    const silence = { match: Object.fromEntries(entries), ends_at: new Date(endsAt()).toISOString(), comment };
    create("silences", silence).then(onDone, (thrown: Error) => setRequest({ error: thrown.message }));
  }

  return (
    <form ref={form} tabIndex={-1} class="card silence-form" aria-label="New silence" onSubmit={submit}>
      <h2>New silence</h2>
      {!offered && (
        <ErrorMessage error="The link's labels cannot be read. Click Silence on the alert, or type a label." />
      )}
      <fieldset>
        <legend class="faint">Hold back the notifications of alerts that have all of these labels</legend>
        {Object.entries(offered ?? {}).map((label) => (
          <label key={label[0]} class="choice">
            <input type="checkbox" checked={!leftOut.includes(label[0])} onChange={() => toggle(label[0])} />
            <LabelList labels={[label]} />
          </label>
        ))}
      </fieldset>
      <label class="field">
        Add a label, as name=value
        <input
          placeholder="agent=support"
          pattern="[^=]+=.*"
          autocapitalize="off"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      <fieldset>
        <legend class="faint">For</legend>
        <div class="segments">
          {Object.entries(HOURS).map(([title, each]) => (
            <button key={title} type="button" aria-pressed={each === hours} onClick={() => setHours(each)}>
              {title}
            </button>
          ))}
        </div>
      </fieldset>
      <label class="field">
        Why
        <input required maxLength={1000} value={comment} onInput={(event) => setComment(event.currentTarget.value)} />
      </label>
      <p class="faint" role="status">
        {entries.length === 0
          ? "Choose at least one label."
          : rules && `It matches ${plural(matching.length, "active alert")}.`}{" "}
        It ends at {formatTime(endsAt(), preferences.value.zone)}.
      </p>
      {error && <ErrorMessage error={error} />}
      <div class="alert-actions">
        <button type="submit" class="primary" disabled={isSending || entries.length === 0}>
          Create the silence
        </button>
        <a href="#/alerts">Cancel</a>
      </div>
    </form>
  );
}
