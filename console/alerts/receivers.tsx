import type { ReceiverList, ReceiverStatus } from "../../collector/api/schemas/alerts.ts";
import { formatTime } from "../../src/input/time.ts";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { TextWithCode } from "../components/text.tsx";
import { plural } from "../format.ts";
import type { RequestState } from "../hooks/use-request.ts";
import { preferences } from "../state/preferences.ts";

type Props = { receivers: RequestState<ReceiverList> };

function deliveriesOf({ state, delivered_at, failed_at, error, failures, waiting, retry_at }: ReceiverStatus): string {
  const time = (iso: string) => formatTime(iso, preferences.value.zone);
  return [
    state === "failing" && `${plural(failures, "request")} in a row failed.`,
    failed_at && `The last failure was at ${time(failed_at)}: ${error}.`,
    waiting > 0 && `It has yet to be told of ${plural(waiting, "alert")}.`,
    retry_at && `The next try is at ${time(retry_at)}.`,
    delivered_at ? `The last delivery was at ${time(delivered_at)}.` : "Nothing has been delivered yet.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** This goes above the alerts, because it means that someone has not been told of them. */
export function FailingDeliveries({ receivers }: Props) {
  const failing = receivers.value?.receivers.filter(({ state }) => state === "failing") ?? [];
  return (
    <>
      {failing.map((each) => (
        <ErrorMessage key={each.name} error={`Notifications are not reaching ${each.name}. ${deliveriesOf(each)}`} />
      ))}
    </>
  );
}

export function Receivers({ receivers }: Props) {
  const list = receivers.value?.receivers;
  return (
    <section class="alert-section" aria-label="Receivers">
      <h2>Receivers</h2>
      <div class="card">
        {receivers.error ? <ErrorMessage {...receivers} /> : !list && <Loading />}
        {list?.length === 0 && (
          <Empty>
            <TextWithCode text="Nobody is notified. Add a receiver under `alerting.receivers` in the config file." />
          </Empty>
        )}
        <ul class="alert-list">
          {list?.map((each) => (
            <li key={each.name}>
              <span class={`result ${{ ok: "good", failing: "critical", unused: "" }[each.state]}`}>{each.state}</span>
              <strong>{each.name}</strong>
              <span class="tag">{each.heartbeat ? `${each.type} heartbeat` : each.type}</span>
              <span class="faint">{deliveriesOf(each)}</span>
            </li>
          ))}
        </ul>
      </div>
    </section>
  );
}
