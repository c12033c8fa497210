import { type Block, type Text, table, words } from "../document/document.ts";
import { incidentTitle, type TimeFormatter } from "./incident-sections.ts";
import type { Postmortem } from "./postmortem.ts";
import { changeText } from "./summary.ts";

const MAX_CHANGES = 12;

export function timeline({ incident, incidents, changes, from }: Postmortem, at: TimeFormatter): Block[] {
  const events: [time: string, text: Text][] = [];
  const between = (range: [string, string]) => `It probably happened between ${at(range[0])} and ${at(range[1])}.`;

  const shown = changes.filter((change) => change.first_seen >= from || change === incident?.cause.change);
  for (const change of shown.slice(-MAX_CHANGES))
    events.push([change.first_seen, words`First run with ${changeText(change)}.`]);
  const change = incident?.cause.change;
  if (change?.bearing === "ended_with_it" || (incident?.recovery && change?.bearing === "only_this"))
    events.push([change.last_seen, words`Last run with ${changeText(change)}.`]);
  for (const each of incidents) {
    events.push([each.onset, words`Onset: ${incidentTitle(each)}. ${between(each.onset_between)}`]);
    if (each.recovery && each.recovery_between)
      events.push([each.recovery, words`Recovery: ${incidentTitle(each)}. ${between(each.recovery_between)}`]);
  }
  events.sort(([a], [b]) => a.localeCompare(b));
  return table(
    ["time", "event"],
    events.map(([time, text]) => [at(time), text]),
  );
}
