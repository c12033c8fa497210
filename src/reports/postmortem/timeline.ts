import { type Block, joined, stored, type Text, table, words } from "../document/document.ts";
import type { IncidentSummary, Postmortem } from "./postmortem.ts";
import { runsWith } from "./signals.ts";
import { changeText, type TimeFormatter } from "./summary.ts";

const MAX_CHANGES = 12;

export function timeline({ incident, other_incidents, changes, from }: Postmortem, at: TimeFormatter): Block[] {
  const events: [time: string, text: Text][] = [];
  const between = (range: [string, string]) => `It probably happened between ${at(range[0])} and ${at(range[1])}.`;
  const rise = ({ signal, agents }: IncidentSummary) =>
    words`${runsWith(signal)} became more common for ${joined(agents.slice(0, 5).map(stored))}`;

  const shown = changes.filter((change) => change.first_seen >= from || change === incident?.cause.change);
  for (const change of shown.slice(-MAX_CHANGES))
    events.push([change.first_seen, words`First run with ${changeText(change)}.`]);
  if (incident) {
    const { onset, recovery, recovery_between, cause } = incident;
    events.push([onset, words`Onset: ${rise(incident)}. ${between(incident.onset_between)}`]);
    if (recovery && recovery_between) events.push([recovery, `Recovery. ${between(recovery_between)}`]);
    if (cause.change?.bearing === "ended_with_it" || (recovery && cause.change?.bearing === "only_this")) {
      events.push([cause.change.last_seen, words`Last run with ${changeText(cause.change)}.`]);
    }
  }
  for (const other of other_incidents) {
    const until = other.recovery ? `until ${at(other.recovery)}` : "with no recovery seen";
    events.push([other.onset, words`Another incident, not analysed here: ${rise(other)}, ${until}.`]);
  }
  events.sort(([a], [b]) => a.localeCompare(b));
  return table(
    ["time", "event"],
    events.map(([time, text]) => [at(time), text]),
  );
}
