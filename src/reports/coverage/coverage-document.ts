import { formatTime } from "../../input/time.ts";
import { type Block, type Document, heading, paragraph, stored, table } from "../document/document.ts";
import { count, plural } from "../document/numbers.ts";
import type { Coverage } from "./coverage.ts";

const MAX_ROWS = 30;

export function coverageDocument(report: Coverage, zone: string): Document {
  const range = `${formatTime(report.from, zone)} to ${formatTime(report.to, zone)} (${zone})`;
  const gaps = (kind: keyof Coverage["seen"]): Block[] => {
    const untested = report[`untested_${kind}`];
    const rows = untested.map((seen) => [
      stored(seen.name),
      stored(seen.agent),
      count(seen.production_runs),
      { run: seen.example_run },
    ]);
    return [
      heading(`Untested ${kind}: ${untested.length} of ${report.seen[kind]}`),
      ...table([kind.slice(0, -1), "agent", "production runs", "example"], rows, MAX_ROWS),
    ];
  };
  const writes = report.unchecked_writes.map((write) => [
    stored(write.tool),
    stored(write.agent),
    count(write.production_calls),
    count(write.test_calls),
    write.basis === "name" ? "guessed from its name" : "declared",
  ]);
  return {
    title: `Coverage of ${plural(report.production_runs, "production run")} by ${plural(report.test_runs, "test run")}`,
    blocks: [
      paragraph(`This report covers production runs from ${range}.`),
      ...gaps("tools"),
      ...gaps("models"),
      ...gaps("labels"),
      heading(`Tools that change data and are never followed by a check: ${writes.length}`),
      ...table(["tool", "agent", "production calls", "test calls", "why it counts as a write"], writes, MAX_ROWS),
    ],
  };
}
