import { useState } from "preact/hooks";
import type { Alert } from "../../collector/api/schemas/alerts.ts";
import { formatTime } from "../../src/input/time.ts";
import { ruleHref } from "../../src/output/alert-links.ts";
import { Empty } from "../components/status-messages.tsx";
import { escapeInvisible, TextWithCode } from "../components/text.tsx";
import { plural } from "../format.ts";
import { preferences } from "../state/preferences.ts";
import { mayWrite } from "../state/session.ts";
import { LabelList } from "./labels.tsx";
import { type ActiveAlert, activeOf, destinationOf, doubtText, namesOf, severityClass } from "./use-alerts.ts";

const FIRST_SHOWN = 20;

/** Only a firing rule has the colour of its severity, and only one that was evaluated is green. */
export function RuleState({ rule, doubt }: { rule: Alert; doubt?: string }) {
  const tones = { firing: severityClass(rule), pending: "active", silenced: "", unknown: "", ok: "good" };
  const status = doubt && rule.status === "ok" ? "unknown" : rule.status;
  return <span class={`result ${tones[status]}`}>{status}</span>;
}

function Notified({ instance: { state, receivers } }: ActiveAlert) {
  if (state !== "firing") return null;
  if (receivers.length === 0) return <span>It is routed to no receiver, so nobody was notified.</span>;
  const told = receivers.map(({ name, notified_at: at }) =>
    at ? `Sent to ${name} at ${formatTime(at, preferences.value.zone)}.` : `Not yet sent to ${name}.`,
  );
  return <span>{told.join(" ")}</span>;
}

function AlertCard({ rule, instance }: ActiveAlert) {
  const { state, since, summary, links } = instance;
  const facts = { "Likely cause": instance.likely_cause, Impact: instance.impact, "Top problem": instance.top_problem };
  return (
    <article class={`card alert ${state === "firing" ? severityClass(rule) : ""}`} aria-label={rule.title}>
      <header>
        <span class={`tag ${state === "firing" ? `solid ${severityClass(rule)}` : ""}`}>{rule.severity}</span>
        <span class="tag">{state}</span>
        <a href={ruleHref(rule.id)}>{rule.id}</a>
        <LabelList labels={namesOf(instance.labels)} />
      </header>
      <h3>{escapeInvisible(summary)}</h3>
      {rule.state === "unknown" && (
        <p>
          <strong>This is its last known state:</strong> {escapeInvisible(rule.error ?? "")}
        </p>
      )}
      {Object.entries(facts).map(
        ([name, text]) =>
          text && (
            <p key={name}>
              <strong>{name}:</strong> <TextWithCode text={text} />
            </p>
          ),
      )}
      <p>
        <strong>What to do:</strong> <TextWithCode text={rule.advice} />
      </p>
      <p class="faint">
        {state === "pending" ? "Pending" : "Firing"} since {formatTime(since, preferences.value.zone)}.{" "}
        <Notified rule={rule} instance={instance} />
      </p>
      <div class="alert-actions">
        <a href={links.runs}>{destinationOf(instance)}</a>
        {links.problem && <a href={links.problem}>Open the problem</a>}
        {links.runbook && !links.runbook.startsWith("#") && (
          <a href={links.runbook} rel="noreferrer">
            Runbook
          </a>
        )}
        {state !== "silenced" && mayWrite() && <a href={links.silence}>Silence</a>}
      </div>
    </article>
  );
}

export function ActiveAlerts({ rules, doubt }: { rules: Alert[]; doubt?: string }) {
  const [shown, setShown] = useState(FIRST_SHOWN);
  const active = activeOf(rules);
  const unknown = rules.filter(({ state }) => state === "unknown").length;
  const warning = doubt
    ? doubtText(doubt)
    : unknown > 0 && `The state of ${plural(unknown, "rule")} is unknown, so an alert may be missing.`;
  return (
    <section class="alert-section" aria-label="Active alerts">
      {warning && (
        <p class="firing warning" role="status">
          {warning}
        </p>
      )}
      {active.length === 0 && !warning && (
        <div class="card">
          <Empty>No alert is firing.</Empty>
        </div>
      )}
      {active.slice(0, shown).map((each) => (
        <AlertCard key={each.instance.fingerprint} {...each} />
      ))}
      {active.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown * 5)}>
          Show more ({plural(active.length - shown, "alert")} left)
        </button>
      )}
    </section>
  );
}
