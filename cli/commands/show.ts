import { Command } from "commander";
import { formatTime, localZone } from "../../src/input/time.ts";
import { formatFrame } from "../../src/problems/stack-trace.ts";
import { dollars, formatDuration } from "../../src/reports/document/numbers.ts";
import type { FindingDetail, RunDetail, StepDetail } from "../../src/reports/run-detail.ts";
import { byImportance } from "../../src/runs/attribute-limit.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import { Client } from "../client.ts";
import { plural, print, printable, printJson } from "../terminal.ts";
import { resultLabel } from "./runs.ts";

const MAX_PREVIEW_LENGTH = 80;
const MAX_LINE_LENGTH = 100;
const MAX_PROBLEMS = 5;
const MAX_INDENT = 60;

export const showCommand = new Command("show")
  .summary("show the steps and findings of one run")
  .description("Show one run as a tree of its steps, with each finding under the step where it began.")
  .argument("<run>", "the run's id or its first characters, its trace id, or the id of an imported transcript")
  .option("--content", "also print the full messages, tool arguments, tool results and stack traces")
  .option("--zone <zone>", "the time zone for the output", localZone())
  .option("--json", "print the run as JSON: {run, steps, findings}")
  .action(async (id: string, { content = false, zone, json }: { content?: boolean; zone: string; json?: boolean }) => {
    const detail = await new Client().get<RunDetail>(`/api/v1/runs/${encodeURIComponent(id)}`);
    if (json) printJson(detail);
    else print([...heading(detail, zone), "", ...tree(detail, content)].map(printable).join("\n"));
  });

const joined = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join("  ");
const tokens = (...counts: (number | null)[]): string =>
  counts.map((count) => count?.toLocaleString("en") ?? "?").join(" → ");
const preview = (text: string): string =>
  text.length > MAX_PREVIEW_LENGTH ? `${text.slice(0, MAX_PREVIEW_LENGTH - 1).toWellFormed()}…` : text;

function heading({ run, findings }: RunDetail, zone: string): string[] {
  const cause = findings.find((finding) => finding.is_first_cause);
  const gaps = [
    run.unmetered_calls > 0 && `${plural(run.unmetered_calls, "model call")} without token counts`,
    run.unpriced_calls > 0 && `${plural(run.unpriced_calls, "model call")} without a price`,
    run.content !== "text" && "no message text",
    ...run.flaws,
  ].filter(Boolean);
  return [
    joined(
      `Run ${run.run_id}`,
      run.agent,
      run.release && `release ${run.release}`,
      run.task_id && `task ${run.task_id}`,
    ),
    `${resultLabel(run)}: ending ${run.ending}, verdict ${run.verdict}`,
    joined(
      `${formatTime(run.started_at, zone)} (${zone})`,
      formatDuration(run.duration_ms),
      `${tokens(run.input_tokens, run.output_tokens)} tokens`,
      dollars(run.cost_usd),
    ),
    cause ? `First cause: ${cause.label}, blamed on the ${cause.blame}. ${cause.message}` : "",
    ...run.problems.slice(0, MAX_PROBLEMS).map(({ problem_id, title }) => `Problem ${problem_id}: ${title}`),
    run.problems.length > MAX_PROBLEMS ? `And ${plural(run.problems.length - MAX_PROBLEMS, "more problem")}.` : "",
    gaps.length > 0 ? `Gaps in the telemetry: ${gaps.join(", ")}` : "",
    ...attributeLines(run.attributes),
  ].filter(Boolean);
}

/** Each attribute is written as a term for `--where`. */
function attributeLines(attributes: Record<string, string>): string[] {
  const terms = byImportance(Object.entries(attributes)).map(([key, value]) => `${key}=${value}`);
  if (terms.length === 0) return [];
  const lines = ["Attributes (find their runs with runlight runs --where KEY=VALUE):", ""];
  for (const term of terms) {
    const last = lines.pop() ?? "";
    lines.push(
      ...(last !== "" && last.length + term.length > MAX_LINE_LENGTH ? [last, `  ${term}`] : [`${last}  ${term}`]),
    );
  }
  return lines;
}

function tree({ steps, findings }: RunDetail, withContent: boolean): string[] {
  const ids = new Set(steps.map((step) => step.step_id));
  const known = (id: string) => (ids.has(id) ? id : "");
  const children = groupBy(steps, (step) => known(step.parent_step_id));
  const notes = groupBy(findings, (finding) => known(finding.step_id));
  const notesOf = (id: string) => (notes.get(id) ?? []).flatMap((finding) => findingLines(finding, withContent));

  const lines = notesOf("");
  const below = (id: string, indent: string) =>
    (children.get(id) ?? []).map((step, i, all) => ({ step, indent, isLast: i === all.length - 1 })).reverse();
  const stack = below("", "");
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { step, indent, isLast } = next;
    const inner = (indent + (isLast ? "   " : "│  ")).slice(0, MAX_INDENT);
    const margin = inner + (children.has(step.step_id) ? "│ " : "  ");
    lines.push(`${indent}${isLast ? "└─ " : "├─ "}${summaryOf(step)}`);
    for (const line of [...(withContent ? contentOf(step) : []), ...notesOf(step.step_id)]) lines.push(margin + line);
    for (const child of below(step.step_id, inner)) stack.push(child);
  }
  return lines;
}

function summaryOf(step: StepDetail): string {
  const { kind, outcome, content } = step;
  const name = (kind === "model" && step.model) || step.name;
  return joined(
    name === kind ? kind : `${kind} ${name}`,
    kind === "tool" && preview(content?.input ?? ""),
    step.duration_ms !== null && kind !== "check" && formatDuration(step.duration_ms),
    (step.input_tokens ?? step.output_tokens) !== null && `${tokens(step.input_tokens, step.output_tokens)} tokens`,
    step.cost_usd !== null && dollars(step.cost_usd),
    outcome === "error"
      ? `[${step.error_class || "error"}] ${preview(step.error_message)}`
      : !["ok", "stop", "tool_call", ""].includes(outcome) && `[${outcome}]`,
  );
}

function findingLines({ severity, label, message, exception }: FindingDetail, withContent: boolean): string[] {
  const stack =
    withContent && exception?.stack
      ? exception.stack.replaceAll("\t", "    ").split(/\r?\n/)
      : (exception?.frames ?? []).map((frame) => `at ${formatFrame(frame)}`);
  return [`! ${label} (${severity}): ${message}`, ...stack.map((line) => `    ${line}`)];
}

function contentOf({ content }: StepDetail): string[] {
  const messages = [
    ...(content?.messages ?? []).filter(({ role }) => role !== "tool"),
    ...(content?.reply ? [content.reply] : []),
  ];
  const parts = [
    ...messages.map(({ role, text }) => [role, text]),
    ["input", content?.input],
    ["output", content?.output],
  ];
  return parts.flatMap(([name, text]) =>
    text ? text.split("\n").map((line, i) => (i === 0 ? `${name}: ${line}` : `  ${line}`)) : [],
  );
}
