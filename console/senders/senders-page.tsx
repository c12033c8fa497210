import type { SenderList } from "../../collector/api/schemas/senders.ts";
import { formatTime } from "../../src/input/time.ts";
import { get } from "../api.ts";
import { PageHeader } from "../components/page-header.tsx";
import { RangePicker } from "../components/range-picker.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { useRequest } from "../hooks/use-request.ts";
import { DEFAULT_FROM, useTimeRange } from "../hooks/use-time-range.ts";
import { appLocation, currentHref, navigate } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { Gaps, OtherSenders, SenderCard, SenderNotes } from "./sender-parts.tsx";

export function SendersPage() {
  const timeRange = useTimeRange();
  const { range, refreshCount } = timeRange;
  const { query } = appLocation.value;
  const service = query.get("service") ?? "";
  const request = useRequest(
    async (signal) => {
      if (!range) return undefined;
      // Arrival times are the collector's, so "now" is left to its clock.
      const [from, to] = [query.get("from") ?? DEFAULT_FROM, query.get("to") ?? "now"];
      const chosen = new URLSearchParams({ from, to, zone: preferences.value.zone, ...(service && { service }) });
      return get<SenderList>(`senders?${chosen}`, signal);
    },
    [range, service, refreshCount],
  );
  const list = request.value;
  const error = timeRange.error ?? request.error;

  return (
    <div class="page senders">
      <PageHeader title="Senders" note="What each service and instrumentation sent, and what is missing from it.">
        <RangePicker timeRange={timeRange} />
      </PageHeader>
      <ServiceFilter key={service} service={service} />
      {error && <ErrorMessage error={error} retry={request.error ? request.retry : undefined} />}
      {!list && request.loading && <Loading />}
      {list && <Report list={list} />}
    </div>
  );
}

/** The name is typed and not chosen, because the service that someone looks for may be one that is not listed. */
function ServiceFilter({ service }: { service: string }) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const typed = String(new FormData(event.currentTarget as HTMLFormElement).get("service")).trim();
    navigate(currentHref({ service: typed || undefined }));
  };
  return (
    <form class="service-filter" onSubmit={submit}>
      <input name="service" type="text" aria-label="Service" placeholder="All services" defaultValue={service} />
      <button type="submit">Check</button>
    </form>
  );
}

function Report({ list }: { list: SenderList }) {
  const others = list.senders.filter(({ status }) => status === "other");
  return (
    <>
      {list.missing.length > 0 && (
        <div class="card sender" role="status">
          <Gaps gaps={list.missing} />
        </div>
      )}
      {list.truncated && (
        <p class="faint">This page shows what arrived since {formatTime(list.from, preferences.value.zone)}.</p>
      )}
      <SenderNotes notes={list.notes} />
      {list.senders
        .filter(({ status }) => status !== "other")
        .map((sender) => (
          <SenderCard key={`${sender.service}\n${sender.instrumentation}`} sender={sender} />
        ))}
      {others.length > 0 && <OtherSenders senders={others} />}
    </>
  );
}
