import { useState } from "preact/hooks";
import { formatTime, type Range } from "../../src/input/time.ts";
import { DEFAULT_FROM, readRange, type TimeRangeState } from "../hooks/use-time-range.ts";
import { absoluteRange } from "../state/filters.ts";
import { appLocation, currentHref, navigate, type QueryChanges } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { CopyLink } from "./copy-button.tsx";
import { Icon } from "./icon.tsx";
import { Popover } from "./popover.tsx";
import { ErrorMessage } from "./status-messages.tsx";

const PRESETS = new Map([
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["3h", "Last 3 hours"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
]);

const change = (changes: QueryChanges) => navigate(currentHref({ ...changes, offset: undefined }));

function describe(range: Range | undefined, defaultFrom: string): string {
  const { query } = appLocation.value;
  if (!range) return "Choose a time range";
  const from = query.get("from") ?? defaultFrom;
  const [start = "", end = ""] = [range.from, range.to].map((time) => formatTime(time, preferences.value.zone));
  if ((query.get("to") ?? "now") === "now")
    return PRESETS.get(from) ?? (/^\d+[mhd]$/.test(from) ? `Last ${from}` : `Since ${start.slice(0, 16)}`);
  return `${start.slice(0, 16)} to ${end.slice(end.startsWith(start.slice(0, 10)) ? 11 : 0, 16)}`;
}

export function RangePicker({ timeRange: { range, defaultFrom, refresh } }: { timeRange: TimeRangeState }) {
  const label = (
    <>
      <Icon name="clock" />
      {describe(range, defaultFrom)}
      <Icon name="down" />
    </>
  );
  return (
    <>
      <Popover label={label}>{(close) => <RangeForm range={range} close={close} />}</Popover>
      <button type="button" aria-label="Refresh" title="Refresh" onClick={refresh}>
        <Icon name="refresh" />
      </button>
      <CopyLink changes={range && absoluteRange(range)} />
    </>
  );
}

function RangeForm({ range, close }: { range: Range | undefined; close(): void }) {
  const { zone } = preferences.value;
  const [error, setError] = useState("");
  const apply = (changes: QueryChanges) => {
    change(changes);
    close();
  };
  const submit = (form: HTMLFormElement) => {
    const [from = "", to = ""] = [...new FormData(form).values()].map(String);
    try {
      const typed = absoluteRange(readRange(from, to, zone));
      apply(to.trim() === "now" ? { ...typed, to: undefined } : typed);
    } catch (problem) {
      setError((problem as Error).message);
    }
  };

  return (
    <div class="ranges">
      <div class="options">
        {[...PRESETS].map(([from, title]) => (
          <button key={from} type="button" onClick={() => apply({ from, to: undefined })}>
            {title}
          </button>
        ))}
      </div>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <label class="field">
          From
          <input name="from" defaultValue={range ? formatTime(range.from, zone) : DEFAULT_FROM} />
        </label>
        <label class="field">
          To
          <input
            name="to"
            defaultValue={range && appLocation.value.query.has("to") ? formatTime(range.to, zone) : "now"}
          />
        </label>
        <p class="faint">You can also type 90m or yesterday 14:30. Times are in {zone}.</p>
        {error && <ErrorMessage error={error} />}
        <button type="submit" class="primary">
          Apply
        </button>
      </form>
    </div>
  );
}
