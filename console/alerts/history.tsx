import type { Alert, AlertHistory } from "../../collector/api/schemas/alerts.ts";
import { formatTime } from "../../src/input/time.ts";
import { ruleHref } from "../../src/output/alert-links.ts";
import { get } from "../api.ts";
import { Empty, ErrorMessage, Loading } from "../components/status-messages.tsx";
import { duration, format } from "../format.ts";
import { useRequest } from "../hooks/use-request.ts";
import { preferences } from "../state/preferences.ts";
import { LabelList } from "./labels.tsx";
import { namesOf } from "./use-alerts.ts";

interface Props {
  rules: Alert[];
  /** Shows only this rule's history. */
  id?: string;
  days: number;
  limit: number;
  tick: number;
}

export function History({ rules, id, days, limit, tick }: Props) {
  const query = new URLSearchParams({ from: `${days}d`, limit: String(limit), ...(id && { alert: id }) });
  const history = useRequest((signal) => get<AlertHistory>(`alerts/history?${query}`, signal), [String(query)], tick);
  const { events, truncated } = history.value ?? {};
  const unitOf = (alert: string) => rules.find((rule) => rule.id === alert)?.unit ?? "number";
  return (
    <section class="alert-section" aria-label="History">
      <h2>History</h2>
      <div class="card">
        {history.error ? <ErrorMessage {...history} /> : !events && <Loading />}
        {events?.length === 0 && <Empty>No alert began or ended in the last {days} days.</Empty>}
        <ul class="alert-list">
          {events?.map(({ at, alert, fingerprint, state, labels, value, started_at }) => (
            <li key={`${at} ${fingerprint} ${state}`}>
              <time class="faint">{formatTime(at, preferences.value.zone)}</time>
              <span
                class={`result ${state === "resolved" ? "good" : labels.severity === "page" ? "critical" : "warning"}`}
              >
                {state}
              </span>
              {!id && <a href={ruleHref(alert)}>{alert}</a>}
              <LabelList labels={namesOf(labels)} />
              <span class="action">
                {state === "resolved"
                  ? `after ${duration(Date.parse(at) - Date.parse(started_at))}`
                  : format(value, unitOf(alert))}
              </span>
            </li>
          ))}
        </ul>
      </div>
      {truncated && <p class="faint">These are the latest {limit} changes. The view alert_events has all of them.</p>}
    </section>
  );
}
