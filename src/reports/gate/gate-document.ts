import { sum } from "../../statistics/sums.ts";
import { type Document, heading, list, stored, table, words } from "../document/document.ts";
import { plural } from "../document/numbers.ts";
import { escapeMarkup } from "../document/printable.ts";
import type { Status } from "./check.ts";
import type { GateReport } from "./gate.ts";

const RESULTS: Record<Status, string> = { pass: "pass", fail: "FAIL", insufficient: "too little data" };
const TITLES: Record<Status, string> = { pass: "Gate passed", fail: "Gate failed", insufficient: "Gate undecided" };

export function gateDocument(report: GateReport): Document {
  const against = report.baseline === null ? [] : words` against ${stored(report.baseline)}`;
  const size = `${plural(report.trials, "trial")} of ${plural(report.tasks, "task")}`;
  const results = report.checks.map(({ status, name, message }) => [RESULTS[status], name, message]);
  const worse = report.worse_tasks.map(({ task_id, baseline, release }) => [
    stored(task_id),
    `${baseline.passed} of ${baseline.trials}`,
    `${release.passed} of ${release.trials}`,
  ]);
  const showsTasks = report.status === "fail" && worse.length > 0;
  return {
    title: words`${TITLES[report.status]}: release ${stored(report.release)}${against}, ${size}`,
    blocks: [
      ...table(["result", "check", "details"], results),
      ...list([...sensitivity(report), ...report.notes]),
      ...(showsTasks ? [heading("Tasks that did worse"), ...table(["task", "baseline", "release"], worse, 10)] : []),
    ],
  };
}

function sensitivity({ status, baseline, catchable_drop: drop }: GateReport): string[] {
  if (status !== "pass" || baseline === null) return [];
  if (drop === null) return ["So few trials passed that the gate might not detect even a drop in pass rate to zero."];
  return [
    `These trials can detect a drop in pass rate of about ${plural(Math.ceil(100 * drop), "percentage point")}. A smaller drop may pass the gate.`,
  ];
}

/** Too little data is reported as an error, because CI systems show a skipped test as a success. */
export function toJunit({ release, checks }: GateReport): string {
  const counts = [
    `tests="${checks.length}"`,
    `failures="${sum(checks, ({ status }) => status === "fail")}"`,
    `errors="${sum(checks, ({ status }) => status === "insufficient")}"`,
  ].join(" ");
  const cases = checks.map(({ name, status, message }) => {
    const text = escapeMarkup(message);
    const tag = status === "fail" ? "failure" : "error";
    const body = status === "pass" ? `<system-out>${text}</system-out>` : `<${tag} message="${text}">${text}</${tag}>`;
    return `    <testcase classname="runlight.gate" name="${escapeMarkup(name)}">${body}</testcase>`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="runlight gate" ${counts}>
  <testsuite name="release ${escapeMarkup(release)}" ${counts}>
${cases.join("\n")}
  </testsuite>
</testsuites>
`;
}
