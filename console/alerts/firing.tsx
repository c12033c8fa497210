import type { AlertState } from "../../dashboards/definition.ts";
import { Icon } from "../components/icon.tsx";
import { line } from "../components/text.tsx";
import type { Row } from "../dashboard/links.ts";
import { format } from "../format.ts";
import { type Alerts, evidenceHref, firingOf, subjectOf, toneOf } from "./use-alerts.ts";

export function FiringRow({ alert, row, titled }: { alert: AlertState; row: Row; titled?: boolean }) {
  return (
    <a class={`firing ${toneOf(alert)}`} href={evidenceHref(alert, row)}>
      {titled && <span class={`tag solid ${toneOf(alert)}`}>{alert.severity}</span>}
      {titled && <strong>{alert.title}</strong>}
      {subjectOf(row).map(([name, value]) => (
        <span key={name} class="clip">
          <span class="faint">{name}</span> {line(format(value, "text"))}
        </span>
      ))}
      <span>
        <span class="faint">{alert.measure}</span> <strong>{format(row.value, alert.unit)}</strong>
      </span>
      <span class="onward">
        {alert.link ? "See the runs" : "See the dashboard"} <Icon name="right" />
      </span>
    </a>
  );
}

/** The worst of what is firing now, whatever the page's range and filters. It keeps one line, so nothing jumps. */
export function FiringNow({ alerts: { value, error } }: { alerts: Alerts }) {
  const [worst, ...others] = firingOf(value?.alerts ?? []).flatMap((alert) =>
    alert.rows.map((row) => ({ alert, row })),
  );
  const isUnknown = error || value?.alerts.some(({ state }) => state === "unknown");
  const calm = isUnknown
    ? "The state of some alerts is unknown."
    : value
      ? "No alert is firing."
      : "Checking the alerts…";
  return (
    <section class="firing-now" aria-label="Firing now">
      {worst ? (
        <FiringRow {...worst} titled />
      ) : (
        <a class={isUnknown ? "firing warning" : "firing calm"} href="#/alerts">
          {calm}
        </a>
      )}
      {others.length > 0 && (
        <a class="firing calm" href="#/alerts">
          {others.length} more firing
        </a>
      )}
    </section>
  );
}
