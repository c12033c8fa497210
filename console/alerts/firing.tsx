import { Icon } from "../components/icon.tsx";
import { shortText } from "../components/text.tsx";
import { format } from "../format.ts";
import { LabelList } from "./labels.tsx";
import {
  type ActiveAlert,
  type Alerts,
  activeOf,
  destinationOf,
  doubtText,
  firingOf,
  namesOf,
  severityClass,
} from "./use-alerts.ts";

function FiringRow({ rule, instance }: ActiveAlert) {
  return (
    <a class={`firing ${severityClass(rule)}`} href={instance.links.runs}>
      <span class={`tag solid ${severityClass(rule)}`}>{rule.severity}</span>
      <strong>{rule.title}</strong>
      <LabelList labels={namesOf(instance.labels)} />
      <span>
        <span class="faint">{rule.measure}</span> <strong>{format(instance.row.value, rule.unit)}</strong>
      </span>
      {instance.likely_cause && <LabelList labels={[["Likely cause", shortText(instance.likely_cause)]]} />}
      <span class="action">
        {destinationOf(instance)} <Icon name="right" />
      </span>
    </a>
  );
}

function statusOf({ value, doubt }: Alerts): [text: string, tone: string] {
  if (doubt) return [doubtText(doubt), "warning"];
  if (value?.alerts.some(({ state }) => state === "unknown"))
    return ["The state of some alerts is unknown.", "warning"];
  if (!value) return ["Checking the alerts…", "neutral"];
  const isSilenced = activeOf(value.alerts).some(({ instance }) => instance.state === "silenced");
  return [isSilenced ? "Every alert that is firing is silenced." : "No alert is firing.", "neutral"];
}

/**
 * The most severe alert that is firing now. It ignores the page's time range and filters. It is there in every state, so
 * that the panels below it do not move.
 */
export function FiringNow({ alerts }: { alerts: Alerts }) {
  const [worst, ...others] = firingOf(alerts.value?.alerts ?? []);
  const [status, tone] = statusOf(alerts);
  return (
    <section class="firing-now" aria-label="Firing now">
      {worst ? (
        <FiringRow {...worst} />
      ) : (
        <a class={`firing ${tone}`} href="#/alerts">
          {status}
        </a>
      )}
      {worst && alerts.doubt && (
        <a class="firing warning" href="#/alerts">
          Last known state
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
