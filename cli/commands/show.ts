import { Command } from "commander";
import type { OtherSpan, OtherSpans } from "../../collector/api/schemas/spans.ts";
import { formatTime, localZone } from "../../src/input/time.ts";
import { retryLoss } from "../../src/output/retries.ts";
import { speakerOf } from "../../src/output/steps.ts";
import { formatFrame } from "../../src/problems/stack-trace.ts";
import { dollars, formatDuration } from "../../src/reports/document/numbers.ts";
import type { FindingDetail, RunDetail, StepDetail } from "../../src/reports/run-detail.ts";
import { byImportance } from "../../src/runs/attribute-limit.ts";
import { isBillable } from "../../src/runs/billable.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import type { Message } from "../../src/runs/message.ts";
import { Client } from "../client.ts";
import { plural, print, printable, printJson } from "../terminal.ts";
import { atLeast, costOf } from "../totals.ts";
import { resultLabel } from "./runs.ts";

const MAX_PREVIEW_LENGTH = 80;
const MAX_LINE_LENGTH = 100;
const MAX_PROBLEMS = 5;
const MAX_INDENT = 60;

type Flags = { content?: boolean; spans?: boolean; zone: string; json?: boolean };

export const showCommand = new Command("show")
  .summary("show the steps and findings of one run")
  .description("Show one run as a tree of its steps, with each finding under the step where it began.")
  .argument("<run>", "the run's id or its first characters, its trace id, or the id of an imported transcript")
  .option("--content", "also print the full messages, tool arguments, tool results and stack traces")
  .option("--spans", "also show the trace's HTTP, database and queue spans under the steps that caused them")
  .option("--zone <zone>", "the time zone for the output", localZone())
  .option("--json", "print the run as JSON: {run, steps, findings, …}, and other_spans with --spans")
  .action(async (id: string, { content = false, spans: withSpans, zone, json }: Flags) => {
    const client = new Client();
    const path = `/api/v1/runs/${encodeURIComponent(id)}`;
    const detail = await client.get<RunDetail>(path);
    const others = withSpans ? await client.get<OtherSpans>(`${path}/spans`) : undefined;
    if (json) return printJson({ ...detail, other_spans: others });
    const lines = [
      ...heading(detail, zone),
      "",
      ...tree(detail, others?.spans ?? [], content),
      ...(content ? detail.closing_messages.flatMap(messageLines) : []),
      ...notesOnSpans(others),
    ];
    print(lines.map(printable).join("\n"));
  });

const joined = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join("  ");
const tokens = (...counts: (number | null)[]): string =>
  counts.map((count) => count?.toLocaleString("en") ?? "?").join(" → ");
const preview = (text: string): string =>
  text.length > MAX_PREVIEW_LENGTH ? `${text.slice(0, MAX_PREVIEW_LENGTH - 1).toWellFormed()}…` : text;

function retryLine(retries: RunDetail["retries"]): string {
  const loss = retryLoss(retries, { duration: formatDuration, cost: costOf, plural });
  return loss && `Lost to retries: ${loss}`;
}

function heading(
  { run, findings, retries, comments, same_id_traces, content_hidden }: RunDetail,
  zone: string,
): string[] {
  const cause = findings.find((finding) => finding.is_first_cause);
  const gaps = [
    run.unmetered_calls > 0 && `${plural(run.unmetered_calls, "model call")} without token counts`,
    run.unpriced_calls > 0 && `${plural(run.unpriced_calls, "model call")} without a full price`,
    run.content !== "text" && "no message text",
    ...run.flaws,
  ].filter(Boolean);
  return [
    joined(
      `Run ${run.run_id}`,
      run.agent,
      run.release && `release ${run.release}`,
      run.task_id && `task ${run.task_id}`,
      run.external_id && `external id ${run.external_id}`,
    ),
    `${resultLabel(run)}: ending ${run.ending}, verdict ${run.verdict}`,
    joined(
      `${formatTime(run.started_at, zone)} (${zone})`,
      formatDuration(run.duration_ms),
      `${atLeast(run.unmetered_calls > 0, run.input_tokens ?? run.output_tokens)}${tokens(run.input_tokens, run.output_tokens)} tokens`,
      costOf(run),
    ),
    retryLine(retries),
    same_id_traces.length > 0
      ? `Other runs have this id too. Show them by their traces: ${same_id_traces.join(", ")}`
      : "",
    cause ? `First cause: ${cause.label}, blamed on the ${cause.blame}. ${cause.message}` : "",
    ...run.problems.slice(0, MAX_PROBLEMS).map(({ problem_id, title }) => `Problem ${problem_id}: ${title}`),
    run.problems.length > MAX_PROBLEMS ? `And ${plural(run.problems.length - MAX_PROBLEMS, "more problem")}.` : "",
    gaps.length > 0 ? `Gaps in the telemetry: ${gaps.join(", ")}` : "",
    content_hidden ? "Content is hidden from you, so this shows no messages, arguments, results or errors." : "",
    ...comments.flatMap(({ text }) => textLines("Feedback", text)),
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

/** A step, or one of the trace's other spans. */
interface Row {
  id: string;
  parentId: string;
  offsetMs: number;
  summary: string;
  content: string[];
}

function tree({ steps, findings, dismissed_findings }: RunDetail, spans: OtherSpan[], withContent: boolean): string[] {
  const rows: Row[] = [
    ...spans.map((span) => ({
      id: span.span_id,
      parentId: span.parent_span_id || span.step_id,
      offsetMs: span.offset_ms,
      summary: spanSummaryOf(span),
      content: withContent ? Object.entries(span.attributes).map(([key, value]) => `${key}: ${value}`) : [],
    })),
    ...steps.map((step) => ({
      id: step.step_id,
      parentId: step.parent_step_id,
      offsetMs: step.offset_ms,
      summary: summaryOf(step),
      content: withContent ? contentOf(step) : [],
    })),
  ];
  if (spans.length > 0) rows.sort((a, b) => a.offsetMs - b.offsetMs);
  const ids = new Set(rows.map((row) => row.id));
  const known = (id: string) => (ids.has(id) ? id : "");
  const children = groupBy(rows, (row) => known(row.parentId));
  const notes = groupBy([...findings, ...dismissed_findings], (finding) => known(finding.step_id));
  const notesOf = (id: string) => (notes.get(id) ?? []).flatMap((finding) => findingLines(finding, withContent));

  const lines = notesOf("");
  const below = (id: string, indent: string) =>
    (children.get(id) ?? []).map((row, i, all) => ({ row, indent, isLast: i === all.length - 1 })).reverse();
  const stack = below("", "");
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { row, indent, isLast } = next;
    const inner = (indent + (isLast ? "   " : "│  ")).slice(0, MAX_INDENT);
    const margin = inner + (children.has(row.id) ? "│ " : "  ");
    lines.push(`${indent}${isLast ? "└─ " : "├─ "}${row.summary}`);
    for (const line of [...row.content, ...notesOf(row.id)]) lines.push(margin + line);
    for (const child of below(row.id, inner)) stack.push(child);
  }
  return lines;
}

const spanSummaryOf = ({ category, name, summary, duration_ms, failed, error }: OtherSpan): string =>
  joined(
    `${category === "other" ? "span" : category} ${preview(name)}`,
    preview(summary.replace(/\s+/g, " ")),
    duration_ms !== null && formatDuration(duration_ms),
    failed && `[error] ${preview(error)}`,
  );

function notesOnSpans(others: OtherSpans | undefined): string[] {
  if (!others) return [];
  const { spans, total, expired } = others;
  if (expired) return ["The spans of this run were deleted at the end of their retention period."];
  if (total === 0) return ["This trace has no other spans."];
  return total > spans.length
    ? [`Of ${plural(total, "other span")}, the ${spans.length} that failed or took longest are shown.`]
    : [];
}

function summaryOf(step: StepDetail): string {
  const { kind, outcome, content } = step;
  const name = speakerOf(step) || (kind === "model" && step.model) || step.name;
  return joined(
    name === kind ? kind : `${kind} ${name}`,
    kind === "tool" && preview(content?.input ?? ""),
    step.duration_ms !== null && kind !== "check" && formatDuration(step.duration_ms),
    (step.input_tokens ?? step.output_tokens) !== null && `${tokens(step.input_tokens, step.output_tokens)} tokens`,
    step.service_tier && `${step.service_tier} tier`,
    step.cost_usd !== null
      ? atLeast(step.cost_is_partial, step.cost_usd) + dollars(step.cost_usd)
      : isBillable(step) && step.input_tokens !== null && "no price",
    outcome === "error"
      ? `[${step.error_class || "error"}] ${preview(step.error_message)}`
      : !["ok", "stop", "tool_call", ""].includes(outcome) && `[${outcome}]`,
  );
}

function findingLines(finding: FindingDetail, withContent: boolean): string[] {
  const { severity, basis, label, message, evidence, exception, review } = finding;
  const quote = basis === "judge" && typeof evidence.quote === "string" ? evidence.quote : undefined;
  const marked = review ? `, marked ${review.correct ? "right" : "wrong"} by ${review.reviewed_by}` : "";
  const stack =
    withContent && exception?.stack
      ? exception.stack.replaceAll("\t", "    ").split(/\r?\n/)
      : (exception?.frames ?? []).map((frame) => `at ${formatFrame(frame)}`);
  const details = [...textLines("quote", quote), ...textLines("comment", review?.comment), ...stack];
  return [
    `! ${label} (${severity}${basis === "judge" ? ", by the judge" : ""}${marked}): ${message}`,
    ...details.map((line) => `    ${line}`),
  ];
}

function contentOf({ content }: StepDetail): string[] {
  const messages = [
    ...(content?.messages ?? []).filter(({ role }) => role !== "tool"),
    ...(content?.reply ? [content.reply] : []),
  ];
  return [
    ...messages.flatMap(messageLines),
    ...textLines("input", content?.input),
    ...textLines("output", content?.output),
  ];
}

const messageLines = ({ role, name, text }: Message): string[] => textLines(name ? `${role} ${name}` : role, text);

const textLines = (title: string, text: string | null | undefined): string[] =>
  text ? text.split("\n").map((line, i) => (i === 0 ? `${title}: ${line}` : `  ${line}`)) : [];
