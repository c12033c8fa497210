import type { AuditEvent, AuditEventList } from "../../collector/api/schemas/audit.ts";
import { AUDIT_ACTIONS, AUDIT_OUTCOMES, type AuditAction } from "../../src/audit/event.ts";
import { formatTime } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { Pagination } from "../components/pagination.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText, TextBlock } from "../components/text.tsx";
import { humanize, plural } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { useTimeRange } from "../hooks/use-time-range.ts";
import { appLocation, currentHref, hrefOf, navigate } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";

const PAGE_SIZE = 100;
const MAX_TARGETS = 5;
const FILTERS = ["caller", "action", "outcome", "target"];
const TONES = { ok: "good", refused: "critical", failed: "warning" };

/** The console's page for each action's targets, if they have one. */
const TARGET_PAGES: Partial<Record<AuditAction, string>> = {
  change_problem: "problems",
  review: "runs",
  undo_review: "runs",
  export: "runs",
};

export function AuditPage() {
  const timeRange = useTimeRange({ defaultFrom: "7d" });
  const { range, defaultFrom, refreshCount } = timeRange;
  const { query } = appLocation.value;
  const offset = Number(query.get("offset"));
  const chosen = new URLSearchParams([...query].filter(([name, value]) => FILTERS.includes(name) && value));
  const request = useRequest(
    async (signal) => {
      if (!range) return undefined;
      // The events' times are the collector's, so "now" is left to its clock.
      const [from, to] = [query.get("from") ?? defaultFrom, query.get("to") ?? "now"];
      const times = new URLSearchParams({ from, to, zone: preferences.value.zone });
      const list = await get<AuditEventList>(`audit?${times}&limit=${PAGE_SIZE}&offset=${offset}&${chosen}`, signal);
      return { ...list, offset };
    },
    [range, String(chosen), offset, refreshCount],
  );
  const list = request.value;
  const error = timeRange.error ?? request.error;

  return (
    <div class="page">
      <PageHeader title="Audit log" note="Who changed, deleted or exported something, or ran SQL.">
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <Filters key={String(chosen)} chosen={chosen} />
      {error && <ErrorMessage error={error} retry={request.error ? request.retry : undefined} />}
      {!list && request.loading && <Loading />}
      {list && (
        <div class="card" aria-busy={request.loading}>
          {list.events.length > 0 ? <EventTable events={list.events} /> : <Empty>No event matches.</Empty>}
          <Pagination
            offset={list.offset}
            pageSize={PAGE_SIZE}
            shown={list.events.length}
            total={list.total}
            noun="event"
          />
        </div>
      )}
    </div>
  );
}

function Filters({ chosen }: { chosen: URLSearchParams }) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const values = FILTERS.map((name) => [name, String(form.get(name)).trim() || undefined]);
    navigate(currentHref({ ...Object.fromEntries(values), offset: undefined }));
  };
  const choice = (name: string, title: string, values: readonly string[]) => (
    <select name={name} aria-label={title} onChange={({ currentTarget }) => currentTarget.form?.requestSubmit()}>
      <option value="">Any {name}</option>
      {values.map((value) => (
        <option key={value} selected={value === chosen.get(name)}>
          {value}
        </option>
      ))}
    </select>
  );
  return (
    <form class="filters" onSubmit={submit}>
      {choice("action", "Action", AUDIT_ACTIONS)}
      {choice("outcome", "Outcome", AUDIT_OUTCOMES)}
      <input name="caller" aria-label="Caller" placeholder="Any caller" defaultValue={chosen.get("caller") ?? ""} />
      <input
        name="target"
        aria-label="Target"
        placeholder="Any target's id"
        defaultValue={chosen.get("target") ?? ""}
      />
      <button type="submit">Filter</button>
    </form>
  );
}

function EventTable({ events }: { events: AuditEvent[] }) {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            <th>Time</th>
            <th>Caller</th>
            <th>Action</th>
            <th>Outcome</th>
            <th>Subject</th>
          </tr>
        </thead>
        <tbody>
          {events.map((event, index) => (
            <tr key={index}>
              <td>{formatTime(event.at, preferences.value.zone)}</td>
              <td>
                <a href={currentHref({ caller: event.caller, offset: undefined })}>{shortText(event.caller)}</a>
              </td>
              <td>{event.action}</td>
              <td>
                <span class={`result ${TONES[event.outcome]}`}>{event.outcome}</span>
              </td>
              <td class="prose">
                <Subject {...event} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Subject({ action, targets, details, sql }: AuditEvent) {
  const page = TARGET_PAGES[action];
  const facts = Object.entries(details).map(([name, value]) => `${humanize(name)}: ${value}`);
  return (
    <>
      {targets.slice(0, MAX_TARGETS).map((id) => (
        <span key={id}>
          <code>
            {page ? <a href={hrefOf(`/${page}/${encodeURIComponent(id)}`)}>{shortText(id)}</a> : shortText(id)}
          </code>{" "}
        </span>
      ))}
      {targets.length > MAX_TARGETS && `and ${plural(targets.length - MAX_TARGETS, "other")} `}
      <span class="faint">{shortText(facts.join(", "))}</span>
      {sql && <TextBlock code text={sql} />}
    </>
  );
}
