import type { Alert } from "../../collector/api/schemas/alerts.ts";
import { Icon } from "../components/icon.tsx";
import { shortText } from "../components/text.tsx";
import type { Row } from "../dashboard/links.ts";
import { format } from "../format.ts";
import { type Alerts, alertHref, firingOf, labelsOf, severityClass } from "./use-alerts.ts";

export function FiringRow({ alert, row, showTitle }: { alert: Alert; row: Row; showTitle?: boolean }) {
  return (
    <a class={`firing ${severityClass(alert)}`} href={alertHref(alert, row)}>
      {showTitle && <span class={`tag solid ${severityClass(alert)}`}>{alert.severity}</span>}
      {showTitle && <strong>{alert.title}</strong>}
      {labelsOf(row).map(([name, value]) => (
        <span key={name} class="clip">
          <span class="faint">{name}</span> {shortText(format(value, "text"))}
        </span>
      ))}
      <span>
        <span class="faint">{alert.measure}</span> <strong>{format(row.value, alert.unit)}</strong>
      </span>
      <span class="action">
        {alert.link ? "See the runs" : "See the dashboard"} <Icon name="right" />
      </span>
    </a>
  );
}

/**
 * The most severe alert that is firing now. It ignores the page's time range and filters. It always takes one line, so
 * that the panels below it do not move.
 */
export function FiringNow({ alerts: { value, error } }: { alerts: Alerts }) {
  const [worst, ...others] = firingOf(value?.alerts ?? []).flatMap((alert) =>
    alert.rows.map((row) => ({ alert, row })),
  );
  const isUnknown = error || value?.alerts.some(({ state }) => state === "unknown");
  const statusText = isUnknown
    ? "The state of some alerts is unknown."
    : value
      ? "No alert is firing."
      : "Checking the alerts…";
  return (
    <section class="firing-now" aria-label="Firing now">
      {worst ? (
        <FiringRow {...worst} showTitle />
      ) : (
        <a class={isUnknown ? "firing warning" : "firing neutral"} href="#/alerts">
          {statusText}
        </a>
      )}
      {others.length > 0 && (
        <a class="firing neutral" href="#/alerts">
          {others.length} more firing
        </a>
      )}
    </section>
  );
}
