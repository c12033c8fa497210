import type { IncidentReport } from "../../collector/api/schemas/incidents.ts";
import { SYMPTOM_NAMES, sizeSentence } from "../../src/diagnosis/wording.ts";
import { formatTime } from "../../src/input/time.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText } from "../components/text.tsx";
import { count, duration, nameOrNone, plural, UNKNOWN } from "../format.ts";
import { preferences } from "../state/preferences.ts";
import { percent, RuledOutList, RunsLink, Verdict } from "./claims.tsx";

type Impact = IncidentReport["impact"];

export function IncidentCard({
  incident,
  end,
  reportHref,
}: {
  incident: IncidentReport;
  end: string;
  reportHref?: string;
}) {
  const { zone } = preferences.value;
  const { onset, recovery, symptom, other_symptoms, agents, impact } = incident;
  const symptoms = [SYMPTOM_NAMES[symptom], ...other_symptoms.map((each) => SYMPTOM_NAMES[each].toLowerCase())].join(
    " and ",
  );
  const title = `${symptoms} in ${agents.map((agent) => shortText(nameOrNone(agent))).join(", ")}`;
  const length = duration(Date.parse(recovery ?? end) - Date.parse(onset));
  return (
    <section class="card alert incident" aria-label={title}>
      <header>
        <span class={recovery ? "tag" : `tag solid ${symptom === "absorbed" ? "warning" : "critical"}`}>
          {recovery ? "recovered" : "no recovery seen"}
        </span>
        <h2>{title}</h2>
        {reportHref && <a href={reportHref}>Open the report</a>}
      </header>
      <p class="faint">
        From {formatTime(onset, zone)}
        {recovery && ` to ${formatTime(recovery, zone)}`} ({length}). {sizeSentence(incident, percent)}
        {incident.gradual && " It grew gradually, so its onset is less certain."}
      </p>
      <Verdict {...incident} />
      {symptom !== "silence" && (
        <p>
          <strong>Impact:</strong>{" "}
          <RunsLink query={impact.query}>{plural(Math.round(impact.affected_runs), "run")}</RunsLink> of all{" "}
          {count(impact.runs)} in that time
          {impact.users !== null && `, ${plural(impact.users, "user")}`}
          {impact.affected_customers > 0 && `, ${plural(impact.affected_customers, "customer")}`}
        </p>
      )}
      <RuledOutList {...incident} />
      {symptom !== "silence" && (
        <details open={!reportHref}>
          <summary>Impact by objective{impact.customers.length > 0 && " and by customer"}</summary>
          <Objectives {...impact} />
          {impact.customers.length > 0 && <Customers {...impact} />}
        </details>
      )}
    </section>
  );
}

function Objectives({ agents }: Impact) {
  const rows = agents.flatMap(({ agent, success, latency }) => [
    { agent, ...success, goal: "do not fail" },
    { agent, ...latency, goal: `end within ${duration(latency.limit_ms)}` },
  ]);
  return (
    <ScrollBox>
      <table>
        <thead>
          <tr>
            <th>Agent</th>
            <th>Objective</th>
            <th class="number">Achieved</th>
            <th class="number">Runs that missed it</th>
            <th class="number">Burn rate</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ agent, goal, objective, achieved, missed_runs, burn_rate, query }) => (
            <tr key={`${agent} ${goal}`}>
              <td>{shortText(nameOrNone(agent))}</td>
              <td>
                {percent(objective)} {goal}
              </td>
              <td class="number">{percent(achieved)}</td>
              <td class="number">
                <RunsLink query={missed_runs > 0 ? query : null}>{count(missed_runs)}</RunsLink>
              </td>
              <td class="number">{burn_rate?.toFixed(1) ?? UNKNOWN}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </ScrollBox>
  );
}

function Customers({ customers, customer_key, affected_customers }: Impact) {
  return (
    <ScrollBox>
      <table>
        <thead>
          <tr>
            <th>Customer ({shortText(customer_key ?? "")})</th>
            <th class="number">Affected runs</th>
            <th class="number">All its runs</th>
            <th class="number">Users affected</th>
          </tr>
        </thead>
        <tbody>
          {customers.map(({ customer, affected_runs, runs, users, query }) => (
            <tr key={customer}>
              <td>{shortText(customer)}</td>
              <td class="number">
                <RunsLink query={query}>{count(affected_runs)}</RunsLink>
              </td>
              <td class="number">{count(runs)}</td>
              <td class="number">{users === null ? UNKNOWN : count(users)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {affected_customers > customers.length && (
        <p class="faint">
          These are the {customers.length} with the most affected runs, of {count(affected_customers)}.
        </p>
      )}
    </ScrollBox>
  );
}
