/** The words for a sender's figures, which the console and `runlight doctor` share. */
import { amount } from "./gap.ts";
import type { Sender } from "./report.ts";

export const STATUS_WORDS: Record<Sender["status"], string> = {
  not_understood: "not understood",
  incomplete: "incomplete",
  ok: "ok",
  other: "not AI",
};

export const serviceName = ({ service }: Sender): string => service || "(no service name)";

export const instrumentationName = ({ instrumentation, version }: Sender): string =>
  `${instrumentation || "(no scope name)"} ${version}`.trim();

const amounts = (counts: [count: number, noun: string][]): string =>
  counts.flatMap(([count, noun]) => (count > 0 ? amount(count, noun) : [])).join(", ");

export const arrivedText = ({ arrived }: Sender): string =>
  amounts([
    [arrived.spans, "span"],
    [arrived.logs, "log record"],
  ]);

/** The rows that describe a sender. Those that do not apply are left out. */
export function summaryRows(sender: Sender): [title: string, text: string][] {
  const { understood, sample } = sender;
  const kinds = amounts([
    [understood.model, "model call"],
    [understood.tool, "tool call"],
    [understood.agent, "agent call"],
    [understood.other, "other record"],
  ]);
  const runs = `${sample.runs}: ${sample.runs_with_content} with content, ${sample.runs_with_root} with a root span`;
  const calls = `${sample.model_calls}: ${sample.calls_with_usage} with usage, ${sample.calls_with_cached_tokens} with a cache count, ${sample.calls_with_price} with a price`;
  const rows: [string, string][] = [
    ["Arrived", arrivedText(sender)],
    ["Understood", kinds || "nothing"],
    ["Runs checked", sample.runs > 0 ? runs : ""],
    ["Calls checked", sample.model_calls > 0 ? calls : ""],
  ];
  return rows.filter(([, text]) => text !== "");
}
