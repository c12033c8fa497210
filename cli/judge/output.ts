/** The lines that `runlight judge` prints. */
import type { JudgeStatus, JudgeTry } from "../../collector/api/schemas/judge.ts";
import type { Confusion, Scores } from "../../src/judge/scores.ts";
import { count, dollars, percent } from "../../src/reports/document/numbers.ts";
import { groupBy } from "../../src/runs/group-by.ts";
import { plural, printable, table } from "../terminal.ts";
import { type estimateOf, type Tried, totalsOf } from "./batch.ts";

export function estimateLine(estimate: ReturnType<typeof estimateOf>, model: string): string {
  const { calls, shortened, input_tokens, input_usd, max_usd } = estimate;
  const size = `${plural(calls, "call")} of ${printable(model)} will send about ${plural(input_tokens, "token")}`;
  const cost =
    input_usd === null
      ? `The model has no known price, so the budget counts an assumed one: at most ${dollars(max_usd)}.`
      : `That input costs about ${dollars(input_usd)}. With the answers, the cost is at most ${dollars(max_usd)}.`;
  return `${size}${shortened > 0 ? `, with ${plural(shortened, "run")} shortened` : ""}. ${cost}`;
}

/** Counts the replies that have an error by that error, as in `3 calls: HTTP 429`. */
export const errorLines = (replies: JudgeTry[], what: (amount: number) => string): string[] =>
  [...groupBy(replies, ({ error }) => error)].flatMap(([error, own]) =>
    error ? printable(`${what(own.length)}: ${error}.`) : [],
  );

export function totalLines(replies: JudgeTry[]): string[] {
  const { calls, answered, dropped, cost_usd, charged_usd } = totalsOf(replies);
  const cost = cost_usd === null ? `unknown, and counts for ${dollars(charged_usd)} in the budget` : dollars(cost_usd);
  return [
    `${count(answered)} of ${plural(calls, "call")} brought a valid answer. The cost is ${cost}.`,
    ...errorLines(replies, (amount) => `No answer in ${plural(amount, "call")}`),
    ...(dropped > 0 ? [`Dropped ${plural(dropped, "finding")} whose step or quotation is not in the run.`] : []),
  ];
}

export function findingLines(tried: Tried<string>[]): string[] {
  const answered = tried.filter(({ reply }) => reply.outcome === "answered");
  const found = answered.flatMap(({ item, reply }) =>
    reply.findings.flatMap(({ label, position, reason, quote }) => [
      printable(`${item}  ${label} at step ${position}`),
      printable(`  ${reason}`),
      printable(`  "${quote}"`),
      "",
    ]),
  );
  const asked = groupBy(
    answered.flatMap(({ reply }) => reply.questions.map((label) => ({ label, reply }))),
    ({ label }) => label,
  );
  const rows = [...asked].map(([label, own]) => {
    const yes = own.filter(({ reply }) => reply.findings.some((finding) => finding.label === label));
    return [label, share(yes.length, own.length)];
  });
  return rows.length > 0 ? [...found, ...table(["question", "yes"], rows), ""] : [];
}

const share = (part: number, whole: number): string =>
  whole > 0 ? `${percent(part / whole)} (${part}/${whole})` : "-";

function confusionLines(title: string, scores: Record<string, Confusion>): string[] {
  const rows = Object.entries(scores).map(([label, own]) => [
    label,
    share(own.true_positives, own.true_positives + own.false_positives),
    share(own.true_positives, own.true_positives + own.false_negatives),
    share(own.false_positives, own.false_positives + own.true_negatives),
  ]);
  return rows.length > 0 ? [title, ...table(["question", "precision", "recall", "false alarms"], rows), ""] : [];
}

export function scoreLines({ labels, failures, first_mistake: { runs, named, right } }: Scores): string[] {
  const mistakes = `The judge named a first mistake in ${share(named, runs)} of the runs with a known one, and the right step in ${share(right, runs)}.`;
  return [
    ...confusionLines("Against the known labels:", labels),
    ...confusionLines("As a sign that the run failed:", failures),
    ...(runs > 0 ? [mistakes, ""] : []),
  ];
}

export function statusLines({ judge, days }: JudgeStatus): string[] {
  const waiting = judge?.waiting_for ? ` It is waiting for its ${judge.waiting_for}.` : "";
  const summary = judge
    ? `The judge is ${printable(judge.model)}. It has used ${dollars(judge.charged_today_usd)} of today's ${dollars(judge.daily_budget_usd)}.${waiting}`
    : "This collector has no judge.";
  const rows = days.map(({ day, calls, answered, findings, dropped, cost_usd, unpriced_calls, charged_usd }) => {
    const cost = (unpriced_calls > 0 && cost_usd !== null ? "≥ " : "") + dollars(cost_usd);
    return [day, calls, answered, findings, dropped, cost, dollars(charged_usd)];
  });
  const columns = ["day (UTC)", "calls", "answered", "findings", "dropped", "cost", "charged"];
  return [summary, ...(rows.length > 0 ? ["", ...table(columns, rows, ["cost", "charged"])] : [])];
}
