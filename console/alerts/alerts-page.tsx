import { useState } from "preact/hooks";
import type { Alert, ReceiverList } from "../../collector/api/schemas/alerts.ts";
import type { SilenceList } from "../../collector/api/schemas/silences.ts";
import { formatTime } from "../../src/input/time.ts";
import { ruleHref } from "../../src/output/alert-links.ts";
import { get } from "../api.ts";
import { Icon } from "../components/icon.tsx";
import { PageHeader } from "../components/page-header.tsx";
import { ErrorMessage, Loading } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { duration } from "../format.ts";
import { useRequest, useTick } from "../hooks/use-request.ts";
import { appLocation, navigate } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { mayWrite, needsWrite } from "../state/session.ts";
import { ActiveAlerts, RuleState } from "./active-alerts.tsx";
import { History } from "./history.tsx";
import { FailingDeliveries, Receivers } from "./receivers.tsx";
import { SilenceForm } from "./silence-form.tsx";
import { Silences } from "./silences.tsx";
import { type Alerts, REFRESH_MS } from "./use-alerts.ts";

const STATUS_ORDER = ["firing", "unknown", "pending", "silenced", "ok"];

function Rules({ rules, doubt }: { rules: Alert[]; doubt?: string }) {
  const rank = ({ status }: Alert) => STATUS_ORDER.indexOf(status);
  return (
    <section class="alert-section" aria-label="Rules">
      <h2>Rules</h2>
      <ul class="card alert-list alert-rules">
        {rules
          .toSorted((a, b) => rank(a) - rank(b))
          .map((rule) => (
            <li key={rule.id}>
              <RuleState rule={rule} doubt={doubt} />
              <a href={ruleHref(rule.id)}>{rule.id}</a>
              <span class="tag">{rule.severity}</span>
              <span class={rule.error ? undefined : "faint"}>
                {rule.error ? shortText(rule.error) : rule.description}
              </span>
            </li>
          ))}
      </ul>
    </section>
  );
}

export function AlertsPage({ alerts }: { alerts: Alerts }) {
  const { value, doubt } = alerts;
  const { zone } = preferences.value;
  const silenced = appLocation.use().query.get("silence");
  const [refreshes, setRefreshes] = useState(0);
  const tick = useTick(REFRESH_MS) + refreshes;
  const silences = useRequest((signal) => get<SilenceList>("silences", signal), [refreshes], tick - refreshes);
  const receivers = useRequest((signal) => get<ReceiverList>("receivers", signal), [], tick);
  const refresh = () => {
    alerts.retry();
    setRefreshes(refreshes + 1);
  };
  const closeForm = () => {
    navigate("#/alerts");
    refresh();
  };
  const note =
    value?.evaluator &&
    `The rules run every ${duration(value.interval_ms)}, last at ${formatTime(value.at, zone)}. Times are in ${zone}.`;

  return (
    <div class="page">
      <PageHeader title="Alerts" note={note ?? undefined}>
        <button type="button" aria-label="Refresh" title="Refresh" onClick={refresh}>
          <Icon name="refresh" />
        </button>
      </PageHeader>
      {silenced !== null && !mayWrite() && <ErrorMessage error={needsWrite("silence this alert")} />}
      {silenced !== null && mayWrite() && (
        <SilenceForm key={silenced} labels={silenced} rules={doubt ? undefined : value?.alerts} onDone={closeForm} />
      )}
      <FailingDeliveries receivers={receivers} />
      {alerts.error ? (
        <ErrorMessage {...alerts} />
      ) : value ? (
        <ActiveAlerts rules={value.alerts} doubt={doubt} />
      ) : (
        <Loading />
      )}
      <Silences silences={silences} onChange={refresh} />
      <History rules={value?.alerts ?? []} days={7} limit={20} tick={tick} />
      {value && <Rules rules={value.alerts} doubt={doubt} />}
      <Receivers receivers={receivers} />
    </div>
  );
}
