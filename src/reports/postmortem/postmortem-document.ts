import { formatTime } from "../../input/time.ts";
import {
  type Block,
  type Document,
  heading,
  joined,
  list,
  paragraph,
  scopeText,
  stored,
  type Text,
  table,
  words,
} from "../document/document.ts";
import { count, formatDuration, percent } from "../document/numbers.ts";
import { ASSESSMENTS } from "./changes.ts";
import { charts } from "./charts.ts";
import {
  causeSentence,
  courseOf,
  impactTables,
  incidentTitle,
  ruledOutTable,
  type TimeFormatter,
} from "./incident-sections.ts";
import type { Postmortem } from "./postmortem.ts";
import { CHANGE_NAMES, impactBlock, summary } from "./summary.ts";
import { timeline } from "./timeline.ts";

const MAX_ROWS = 10;
const SQL_TITLES: Record<string, string> = {
  affected: "affected runs, users and cost",
  impact: "all runs of that time",
  budget: "error budget",
  curves: "charts",
  usual: "each agent's volume",
  series: "the runs that were searched for incidents",
  calls: "their model and tool calls",
};

export function postmortemDocument(report: Postmortem, zone: string, consoleUrl?: string): Document {
  const [from, to] = [formatTime(report.from, zone), formatTime(report.to, zone)];
  // The date is left out when the whole window is within one day.
  const at: TimeFormatter = (time) =>
    formatTime(time, zone).replace(from.startsWith(to.slice(0, 10)) ? to.slice(0, 11) : "", "");
  const sql = (...names: string[]): Block[] =>
    names.flatMap((name) =>
      report.sql[name] ? { kind: "sql", title: SQL_TITLES[name] ?? name, sql: report.sql[name] } : [],
    );
  const section = (title: string, blocks: Block[], nothing: string, ...queries: string[]): Block[] => [
    heading(title),
    ...(blocks.length > 0 ? blocks : [paragraph(nothing)]),
    ...sql(...queries),
  ];

  const scope = scopeText(
    Object.fromEntries(Object.entries(report.scope).map(([name, value]) => [name, value?.toString()])),
  );
  const opening = [
    paragraph(words`${from} to ${to}${scope.length > 0 ? words`, ${scope}` : ""}. All times are in ${zone}.`),
    ...summary(report, at),
  ];
  const [main, ...others] = report.incidents;
  if (report.impact.runs === 0 && !main)
    return { title: "Postmortem: no runs in this window", blocks: [...opening, ...sql("impact")] };

  const title = words`Postmortem: ${main ? incidentTitle(main) : "no incident found"}`;

  const blocks = [
    ...opening,
    ...section(
      "Impact",
      [impactBlock(report), ...(main ? impactTables(main) : []), ...charts(report, zone)],
      "",
      ...(report.incident ? ["affected"] : []),
      "impact",
      "budget",
      "curves",
    ),
    ...(main ? section("What was ruled out", ruledOutTable(main), "There was no other candidate.") : []),
    ...section("Timeline", timeline(report, at), "No event was found.", "usual", "series", "calls"),
    ...section("What changed", changes(report, at), "No new release, model, prompt or tool definition appeared."),
    ...section("First causes", firstCauses(report), "No finding explains these runs.", "causes"),
    ...(report.incident
      ? section(
          "Models and tools",
          dependencies(report),
          "No model or tool became slower or failed more often.",
          "dependencies",
        )
      : []),
    ...section("How these runs differ from healthy runs", attributes(report), "No attribute stands out.", "attributes"),
    ...section(
      "Calls to tools that change data",
      writes(report),
      "None of these runs called a tool that is known to change data.",
      "writes",
    ),
    ...section("Approvals in these runs", approvals(report), "None of these runs asked for an approval.", "approvals"),
    ...others.flatMap((other) => [
      heading(words`Another incident: ${incidentTitle(other)}`),
      paragraph(causeSentence(other)),
      courseOf(other, report.to, at),
      ...ruledOutTable(other),
      ...impactTables(other),
    ]),
  ];
  return { title, blocks, consoleUrl };
}

const example = (runs: string[]): Text => runs.slice(0, 1).map((run) => ({ run }));

function changes(report: Postmortem, at: TimeFormatter): Block[] {
  const onset = Date.parse(report.incident?.onset ?? report.to);
  const distance = ({ first_seen }: { first_seen: string }) => Math.abs(Date.parse(first_seen) - onset);
  const rows = report.changes
    .toSorted((a, b) => distance(a) - distance(b))
    .map(({ first_seen, agent, kind, previous, value, bearing }) => [
      at(first_seen),
      stored(agent),
      words`${CHANGE_NAMES[kind]} ${previous ? words`${stored(previous)} to ` : ""}${stored(value)}`,
      ...(bearing ? [ASSESSMENTS[bearing]] : []),
    ]);
  return table(
    ["first seen", "agent", "change", ...(report.incident ? ["relation to the incident"] : [])],
    rows,
    MAX_ROWS,
  );
}

function firstCauses({ first_causes: causes }: Postmortem): Block[] {
  const rows = causes.map(({ label, blame, runs, usual_runs, step_name, example_runs }) => [
    stored(label),
    blame,
    count(runs),
    usual_runs === null ? "unknown" : count(usual_runs),
    stored(step_name),
    example(example_runs),
  ]);
  const withMessage = causes.slice(0, 3).filter(({ message }) => message !== "");
  return [
    ...table(["label", "blame", "runs", "usual runs", "most common step", "example"], rows, MAX_ROWS),
    ...list(withMessage.map(({ label, message }) => words`${stored(label)}, for example: ${stored(message)}`)),
  ];
}

function dependencies(report: Postmortem): Block[] {
  const rows = report.dependencies.map((each) => [
    joined([each.kind, ...[each.provider, each.name].filter(Boolean).map(stored)], " "),
    count(each.calls),
    percent(each.error_rate),
    percent(each.usual_error_rate),
    each.error_class,
    formatDuration(each.median_ms),
    formatDuration(each.usual_median_ms),
  ]);
  return table(
    [
      "model or tool",
      "calls",
      "error rate",
      "usual error rate",
      "most common error",
      "median latency",
      "usual median latency",
    ],
    rows,
    MAX_ROWS,
  );
}

function attributes(report: Postmortem): Block[] {
  const rows = report.attributes.map(({ attribute, value, affected_share, healthy_share }) => [
    stored(attribute),
    stored(value),
    percent(affected_share),
    percent(healthy_share),
  ]);
  if (rows.length === 0) return [];
  return [
    ...table(["attribute", "value", "of these runs", "of healthy runs"], rows),
    paragraph(
      "The healthy runs are those of the same agents, in the window and before it. An attribute can be an effect of the incident instead of its cause, as a fallback model is.",
    ),
  ];
}

function writes(report: Postmortem): Block[] {
  const rows = report.writes.map(({ tool, agent, basis, calls, errors, runs }) => [
    words`${stored(tool)}${basis === "name" ? " (guessed from its name)" : ""}`,
    stored(agent),
    count(calls),
    count(errors),
    example(runs),
  ]);
  const unseen =
    report.impact.sampled && rows.length > 0
      ? [paragraph("These counts leave out the runs that sampling dropped, so the real counts are higher.")]
      : [];
  return [...table(["tool", "agent", "calls", "errors", "example"], rows, 2 * MAX_ROWS), ...unseen];
}

function approvals(report: Postmortem): Block[] {
  const rows = report.approvals.map((each) => [
    stored(each.tool),
    each.decision,
    stored(each.decider),
    count(each.count),
    example(each.runs),
  ]);
  return table(["tool", "decision", "decided by", "count", "example"], rows, 2 * MAX_ROWS);
}
