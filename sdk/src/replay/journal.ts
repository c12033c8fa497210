/**
 * An append-only file through which the agent's processes report to `runlight replay` and to each other. Writes are
 * synchronous.
 */
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface Divergence {
  /** The number of the recorded step. For a step after the end of the recording, it is the last number plus one. */
  step: number;
  kind: "changed" | "unrecorded" | "missing";
  /** The step, such as `tool refund`. */
  title: string;
  /** The path inside the step, such as `arguments.amount`. It is `""` if the whole step differs. */
  path: string;
  expected: string;
  actual: string;
}

export type JournalEntry =
  | { event: "loaded" }
  | { event: "wrapped"; tool: string }
  | { event: "played"; step: number }
  | { event: "note"; text: string }
  | { event: "diverged"; divergence: Divergence }
  | { event: "refused"; reason: string };

export const isStop = ({ event }: JournalEntry): boolean => event === "diverged" || event === "refused";

export class Journal {
  readonly #file: string;

  constructor(folder: string) {
    this.#file = join(folder, "journal.jsonl");
    appendFileSync(this.#file, "");
  }

  write(entry: JournalEntry): void {
    appendFileSync(this.#file, `${JSON.stringify(entry)}\n`);
  }

  read(): JournalEntry[] {
    // What follows the last line break is still being written.
    const lines = readFileSync(this.#file, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }
}

export const playedSteps = (entries: JournalEntry[]): Set<number> =>
  new Set(entries.flatMap((entry) => (entry.event === "played" ? entry.step : [])));
